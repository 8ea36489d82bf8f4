shader: kernels.hlsl
resources:
  Source: [1, 2, 3, 4]
  Values: {count: 4}
  Spare: {count: 4}
  Long: iota:8
steps:
  - repeat: 3
    steps:
      - dispatch: Double
      - swap: [Source, Values]
  - copy: {from: Values, to: Spare}
  - copy: {from: Source, to: Spare, from_offset: 8, offset: 4, size: 4}
  - expect: {Source: [8, 16, 24, 32], Spare: [4, 24, 12, 16]}
  # A size goes with its contents.
  - swap: [Spare, Long]
  - expect: {"Spare[7]": 7, Long: [4, 24, 12, 16]}
