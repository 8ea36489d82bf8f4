# Matrices are given row by row, and a block binds by its own name or its instance's.
shader: blocks.comp
resources:
  Bodies: {data: [[1, 2, 0, 10, 1, 2, 3, 4], [1, 0, 0, 20, 0, 1, 1, 0]], stride: 32}
  padded: {data: [2, 3], stride: 16}
  Results: {count: 2}
steps:
  - {dispatch: main, threads: 2, set: {lift: [1, 0, 0, 1, 1, 1], offsets: [100, 200]}}
  - expect: {Results: [5, 11, 16, 122, 0, 1, 1, 262]}
