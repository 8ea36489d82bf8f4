shader: add.hlsl
resources:
  A: a.csv
  B: iota:3
  Sum: {count: 3, stride: 20}
steps:
  - {dispatch: Add, threads: [3]}
  - expect:
      Sum:
        - [10, 21, 32, 4, 4]
        - [4, 4, 4, 8, 10]
        - [10.5, 11.25, 12, 12, 14]
