shader: offsets.hlsl
resources:
  Ramp: {size: [4, 2], format: r32f, fill: iota, mips: 2}
  Nearest: {filter: point, address: clamp}
  Out: {count: 6}
steps:
  - dispatch: Main
    groups: [1]
  - expect: {Out: [4, 5, 6, 2.5, 2.5, 4.5]}
