# One pixel each, instanced, and then with counts from a buffer, whose first vertex and instance do not shift the ids.
devices: [vulkan, gles, d3d11]
shader: shapes.hlsl
resources:
  Vertices: {data: [[0.5, 0.5, 0, 1], [1.5, 1.5, 0, 2], [0.5, 3.5, 0, 3]]}
  Counts: {data: [99, 2, 2, 7, 5]}
  Screen: {size: [4, 4], format: r32f}
steps:
  - set: {InstanceStep: [2, 0], Alpha: 1}
  - {draw: points, vertices: 3, instances: 2, vertex: {entry: Place}, pixel: {entry: Value}, target: Screen, clear: [-1, 0, 0, 0]}
  - expect: {Screen: [1, -1, 11, -1,  -1, 2, -1, 12,  -1, -1, -1, -1,  3, -1, 13, -1]}
  - draw: points
    indirect: {resource: Counts, offset: 4}
    vertex: {entry: Place}
    pixel: {entry: Value}
    target: Screen
    clear: [0, 0, 0, 0]
  - expect: {Screen: [1, 0, 11, 0,  0, 2, 0, 12,  0, 0, 0, 0,  0, 0, 0, 0]}
