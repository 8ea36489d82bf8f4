shader: members-2021.hlsl
devices: [cpu, vulkan]  # it has 64-bit integers
resources:
  Tally: zeros:4
  zero: 0
steps:
  - for: {folded: [0, 1]}
    steps:
      - {dispatch: Main, groups: 1, defines: {FOLDED: $folded}}
      - expect: {Tally: [20, 0, 0, 0]}
