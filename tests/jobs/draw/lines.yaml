# The ends lie outside the target, since APIs differ over a line's last pixel.
devices: [vulkan, gles, d3d11]
shader: shapes.hlsl
resources:
  Vertices: {data: [[-1, 0.5, 0, 1], [5, 0.5, 0, 1], [5, 2.5, 0, 2], [-1, 2.5, 0, 2]]}
  Bend: {data: [[2.5, -1, 0, 3], [2.5, 5, 0, 3], [0.5, 5, 0, 4], [0.5, -1, 0, 4]]}
  Screen: {size: [4, 4], format: r32f, fill: zeros}
steps:
  - set: {InstanceStep: [0, 0], Alpha: 1}
  - {draw: lines, vertices: 4, vertex: {entry: Place}, pixel: {entry: Value}, target: Screen}
  - {draw: line-strip, vertices: 4, vertex: {entry: Place}, pixel: {entry: Value}, target: Screen, bind: {Vertices: Bend}}
  - expect: {Screen: [4, 1, 3, 1,  4, 0, 3, 0,  4, 2, 3, 2,  4, 0, 3, 0]}
    tolerance: 1e-5
