shader: subscripts.hlsl
resources:
  Records: {data: [1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 15, 16, 21, 22, 23]}
  Image: {size: [2, 1], format: rgba32f, data: [1, 2, 3, 4, 5, 6, 7, 8]}
  Out: {count: 10}
steps:
  - dispatch: Main
    groups: [1]
    set: {Columns: [1, 2, 3, 4, 5, 6], Rows: [11, 12, 13, 14, 15, 16], V: [21, 22, 23, 24], One: 1, Two: 2}
  - expect:
      Out: [6, 16, 23, 4, 22, 5, 14, 16, 8, 7]
      Records: [1, 2, 3, -1, 5, -2, 11, 12, -3, 14, 15, 16, -4, 22, 23]
      Image: [1, 2, 30, 4, 5, 60, 7, 80]
