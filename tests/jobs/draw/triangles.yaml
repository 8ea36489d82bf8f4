# Direct3D's rules: a pixel centre on a top or left edge is inside, clockwise faces the front, and a value that is not
# interpolated comes from a primitive's first vertex.
devices: [vulkan, gles]
shader: shapes.hlsl
resources:
  Square: {data: [[0.5, 0.5, 0, 1], [2.5, 0.5, 0, 1], [0.5, 2.5, 0, 1], [2.5, 2.5, 0, 1]]}
  Pair: {data: [[0, 0, 0, 0], [2.1, 0, 0, 0], [0, 2.1, 0, 0], [4, 4, 0, 0], [4, 1.9, 0, 0], [1.9, 4, 0, 0]]}
  Band: {data: [[0, 0, 0, 0], [4.1, 0, 0, 0], [0, 4.1, 0, 0], [4.1, 4.1, 0, 0]]}
  Counts: {data: [4, 1, 0, 0]}
  Screen: {size: [4, 4], format: r32f}
  Ids: {size: [4, 4], format: r8ui}
steps:
  - set: {InstanceStep: [0, 0], Alpha: 1}
  - {draw: triangle-strip, vertices: 4, bind: {Vertices: Square}, vertex: {entry: Place}, pixel: {entry: Value},
     target: Screen, clear: [0, 0, 0, 0]}
  - expect: {Screen: [1, 1, 0, 0,  1, 1, 0, 0,  0, 0, 0, 0,  0, 0, 0, 0]}
    tolerance: 1e-5
  - {draw: triangles, vertices: 6, bind: {Vertices: Pair}, vertex: {entry: Place}, pixel: {entry: Facing},
     target: Screen, clear: [0, 0, 0, 0]}
  - expect: {Screen: [1, 1, 0, 0,  1, 0, 0, 0,  0, 0, 0, 2,  0, 0, 2, 2]}
  - {draw: triangles, vertices: 6, bind: {Vertices: Pair}, vertex: {entry: Place}, pixel: {entry: FirstVertex},
     target: Ids, clear: [9, 0, 0, 0]}
  - expect: {Ids: [1, 1, 9, 9,  1, 9, 9, 9,  9, 9, 9, 4,  9, 9, 4, 4]}
  - {draw: triangle-strip, indirect: Counts, bind: {Vertices: Band}, vertex: {entry: Place}, pixel: {entry: FirstVertex},
     target: Ids}
  - expect: {Ids: [1, 1, 1, 1,  1, 1, 1, 2,  1, 1, 2, 2,  1, 2, 2, 2]}
