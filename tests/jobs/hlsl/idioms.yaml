shader: idioms.hlsl
resources:
  Tally: zeros:4
  zero: 0
  Packed: [1, 2, 3, 4, 5, 6, 7, 8]
  Scale: 2
  Lights.colour: [1, 2, 3]
  Left: [1, 2]
  Right: [3, 4]
  Nodes: {count: 2, fill: iota}
  Typed: iota:2
  Counted: {count: 2, counter: 0}
steps:
  - for: {folded: [0, 1]}
    steps:
      - {dispatch: Main, groups: 1, defines: {FOLDED: $folded}}
      - expect: {Tally: [27, 0, 0, 0]}
