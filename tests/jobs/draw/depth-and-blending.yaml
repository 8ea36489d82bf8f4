# All points fall on a target of one pixel. Depths outside 0 to 1 are clipped.
devices: [vulkan, gles, d3d11]
shader: shapes.hlsl
resources:
  Vertices: {data: [[2, 2, 0.5, 1], [2, 2, 0.25, 2], [2, 2, -0.5, 4], [2, 2, 0.75, 8]]}
  Far: {data: [[2, 2, 0.875, 16]]}
  Pixel: {size: [1, 1], format: rgba16f}
steps:
  - set: {InstanceStep: [0, 0], Alpha: 0.25}
  - {draw: points, vertices: 4, vertex: {entry: Place}, pixel: {entry: Value}, target: Pixel, depth_test: true}
  - {draw: points, vertices: 1, vertex: {entry: Place}, pixel: {entry: Value}, target: Pixel, depth_test: true,
     bind: {Vertices: Far}}
  - expect: {Pixel: [2, 0, 0, 0.25]}
  - {draw: points, vertices: 1, vertex: {entry: Place}, pixel: {entry: Value}, target: Pixel, depth_test: true,
     bind: {Vertices: Far}, clear: [0, 0, 0, 0]}
  - expect: {Pixel: [16, 0, 0, 0.25]}
  - {draw: points, vertices: 4, vertex: {entry: Place}, pixel: {entry: Value}, target: Pixel, blend: add}
  - expect: {Pixel: [27, 0, 0, 1]}
  - {draw: points, vertices: 2, vertex: {entry: Place}, pixel: {entry: Value}, target: Pixel, blend: alpha,
     clear: [5, 16, 0, 0]}
  - expect: {Pixel: [3.5, 9, 0, 0.4375]}
