shader: scalar-layout.comp
resources:
  Frames: {data: [1, 2, 3, 4, 5, 6, 1, 2, 3, 4]}
  Items: {stride: 24, data: [[1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, -12], [0, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0]]}
  Out: {count: 8}
steps:
  - {dispatch: main, groups: [1], set: {turn: [1, 2, 3, 4], weights: [10, 100]}}
  - expect:
      Items: [[1, 2, -1, 4, -7, 6], [7, 8, 9, -7, 11, -12], [1, 2, 3, 4, 5, 6], [7, 8, 9, 10, 11, -12]]
      Out: [4, 5, 21, 30, 4, 6, 43, 200]
