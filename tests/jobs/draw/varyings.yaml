# One triangle covers a 2 x 2 target, so a pixel is two of the shader's. Its value and depth grow with y.
devices: [vulkan, gles]
shader: shapes.hlsl
resources:
  Vertices: {data: [[0, 0, 0, 0], [8, 0, 0, 0], [0, 8, 1, 24]]}
  Screen: {size: [2, 2], format: rgba32f}
steps:
  - set: {InstanceStep: [0, 0]}
  - {draw: triangles, vertices: 3, vertex: {entry: Place}, pixel: {entry: Position}, target: Screen}
  - expect: {Screen: [[0.5, 0.5, 0.125, 2], [1.5, 0.5, 0.125, 2], [0.5, 1.5, 0.375, 2], [1.5, 1.5, 0.375, 2]]}
    tolerance: 1e-4
  - {draw: triangles, vertices: 3, vertex: {entry: Place}, pixel: {entry: Slopes}, target: Screen, clear: [7, 7, 7, 7]}
  - expect: {Screen: [[7, 7, 7, 7], [2, 2, 6, 3], [7, 7, 7, 7], [2, 2, 6, 9]]}
    tolerance: 1e-4
