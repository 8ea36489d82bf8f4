shader: packing.hlsl
resources:
  Tally: zeros:4
  zero: 0
  Packed: {count: 16, stride: 4, as: float, fill: iota}
  Placed: [1, 2, 3]
  Records: {count: 2, stride: 44, fill: iota}
  Words: iota:6
steps:
  - for: {folded: [0, 1]}
    steps:
      - {dispatch: Main, groups: 1, defines: {FOLDED: $folded}}
      - expect: {Tally: [10, 0, 0, 0]}
