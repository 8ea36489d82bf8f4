shader: short-circuit.hlsl
hlsl_2021: true
resources:
  Tally: zeros:4
  zero: 0
steps:
  - for: {folded: [0, 1]}
    steps:
      - {dispatch: Main, groups: 1, defines: {FOLDED: $folded}}
      - expect: {Tally: [10, 0, 0, 0]}
