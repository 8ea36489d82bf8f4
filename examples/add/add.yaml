shader: add.hlsl
resources:
  A: a.csv
  B: iota:3
  Sum: {count: 3, stride: 20}
steps:
  - {dispatch: Add, threads: [3]}
  - expect: {Sum: sum.csv}
