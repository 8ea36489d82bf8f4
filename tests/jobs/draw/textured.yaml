# A computed texture is drawn the same way up, and what is drawn can be sampled in turn.
devices: [vulkan, gles, d3d11]
shader: textured.hlsl
resources:
  Computed: {size: [2, 2], format: rgba8}
  First: {size: [2, 2], format: bgra8}
  Second: {size: [2, 2], format: rgba8}
  Nearest: {filter: point}
steps:
  - {dispatch: Paint, groups: [1]}
  - {draw: triangles, vertices: 3, vertex: {entry: Cover}, pixel: {entry: Show}, bind: {Picture: Computed}, target: First,
     set: {Gain: 1}}
  - {draw: triangles, vertices: 3, vertex: {entry: Cover}, pixel: {entry: Show}, bind: {Picture: First}, target: Second}
  - expect: {Second: [[0, 0, 0.8, 1], [1, 0, 0.8, 1], [0, 1, 0.8, 1], [1, 1, 0.8, 1]]}
    tolerance: 0.005
