# Attributes and indices. A value that is not interpolated comes from a primitive's first vertex.
shader: mesh.hlsl
devices: [vulkan, gles, d3d11]
resources:
  Screen: {size: [4, 2], format: r32f}
  Dots: {data: [[0.5, 0.5, 1, 0, 0, 0], [1.5, 0.5, 2, 0, 0, 0], [3.5, 1.5, 3, 0, 0, 0]]}
  Grid:
    data: [[0, 2, 1, 0, 0, 0], [0, 0, 2, 0, 0, 0], [2, 2, 3, 0, 0, 0], [2, 0, 4, 0, 0, 0], [4, 2, 5, 0, 0, 0], [4, 0, 6, 0, 0, 0]]
  Packed: {stride: 12, data: [0.5, 1.5, 51, 2.5, 1.5, 255]}
  Colours: {data: [[7, 0, 0, 0], [8, 0, 0, 0], [9, 0, 0, 0]]}
  Shifts: {data: [[0, 0], [0, 1], [2, 0]]}
  Some: {format: r16ui, data: [2, 0]}
  Cut: {format: r16ui, data: [1, 3, 0, 2, 65535, 3, 5, 2, 4]}
  Wide: {data: [1, 5, 3, 0, 1, 2, 4294967295]}
  Counts: {data: [1, 2, 1, 1, 1]}
steps:
  - {draw: points, vertex: Plain, pixel: Smooth, target: Screen, clear: 0, vertex_buffer: Dots}
  - expect: {Screen: [1, 2, 0, 0, 0, 0, 0, 3]}
  - {draw: points, vertex: Plain, pixel: Smooth, target: Screen, clear: 0, vertex_buffer: Dots, index_buffer: Some}
  - expect: {Screen: [1, 0, 0, 0, 0, 0, 0, 3]}
  - {draw: points, vertex: Plain, pixel: Smooth, target: Screen, clear: 0, vertex_buffer: Dots, attributes: {color: Colours}}
  - expect: {Screen: [7, 8, 0, 0, 0, 0, 0, 9]}
  - draw: points
    vertex: Plain
    pixel: Smooth
    target: Screen
    clear: 0
    vertex_buffer: Packed
    attributes: {COLOR0: {format: rgba8}}
  - {expect: {Screen: [0, 0, 0, 0, 0.2, 0, 1, 0]}, tolerance: 1e-6}

  # Index 0 of Some is skipped, the first vertex is 1, and the two instances take the last two shifts. Ids start at 0.
  - draw: points
    vertex: Moved
    pixel: Smooth
    target: Screen
    clear: 0
    indirect: Counts
    vertex_buffer: Dots
    index_buffer: Some
    attributes: {TEXCOORD1: {resource: Shifts, per_instance: true}}
  - expect: {Screen: [0, 0, 0, 102, 0, 2, 0, 0]}

  # Two squares, each a strip that is clockwise. The centres on their diagonals are left to the driver.
  - {draw: triangle-strip, vertex: Plain, pixel: Facing, target: Screen, clear: 0, vertex_buffer: Grid, index_buffer: Cut}
  - expect: {Screen: [1, 1, 1, 1, 1, 1, 1, 1]}
  - {draw: triangle-strip, vertex: Plain, pixel: Flat, target: Screen, clear: 0, vertex_buffer: Grid, index_buffer: Cut}
  - expect: {"Screen[0,0]": [2], "Screen[1,1]": [4], "Screen[2,0]": [4], "Screen[3,1]": [6]}
  - draw: triangles
    vertices: 3
    vertex: Plain
    pixel: Flat
    target: Screen
    clear: 0
    vertex_buffer: Grid
    index_buffer: {resource: Wide, offset: 12}
  - expect: {"Screen[0,1]": [1], "Screen[1,0]": [0]}
