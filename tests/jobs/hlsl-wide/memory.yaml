shader: memory.hlsl
devices: [cpu, vulkan]
resources:
  Records: {count: 3, stride: 16}
  Halves: {data: [1, 2, 3], stride: 2}
  Bytes: {data: [0x00200010, 0x0040FFFF, 0, 0xFFFFFFFF, 1]}
  Words: {count: 4, fill: 9}
  Pairs: {size: [3, 1], format: rg16f, data: [0, 0.5, 0, 1.5, 0, 2.5]}
  Longs: {format: rgba32ui, data: [1, 2, 0xFFFFFFFF, 4]}
  Totals: {data: [0, 0]}
  Sums: {data: [0, 0]}
steps:
  - {dispatch: Structs, groups: 1, set: {scale: 0.5, bias: [10, 20, 30], start: 9007199254740993}}
  - {dispatch: Raw, groups: 1}
  # DXC puts `turn` at byte 16, and `after` at byte 40.
  - {dispatch: Typed, groups: 1, raw: {Constants: [0, 0, 0, 0, 0, 0, 0, 0, 0x40000000, 0, 0x4200, 0]}}
  - expect:
      Records:
        - [10.5, 0, 1, 65535, 9007199254740993]
        - [21, 1, 1, 65535, 9007199254740994]
        - [31.5, 2, 1, 65535, 9007199254740995]
      Halves: [5, 1.5, 2.5]
      Bytes: [0x00210010, 0x00430001, 0, 0, 2]
      Words: [0, 0, 0, 0]
      Longs: [0, 5, 2, 2]
  - {dispatch: Atomics, groups: 1}
  - expect:
      Totals: [137438953472, 69269232549888]
      Bytes: [0x00210010, 0x00430001, 0xFFFFFFFF, 0xFFFFFFFF, 2]
      Sums: [67, 0]
