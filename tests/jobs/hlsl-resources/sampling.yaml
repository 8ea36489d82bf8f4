shader: sampling.hlsl
devices: [cpu, vulkan]
resources:
  Colours: {size: [2, 2], format: rgba32f, fill: iota}
  Levels: {size: [8, 8], format: r32f, mips: 3, fill: iota}
  Sky: {size: [4, 4, 6], format: r32f, mips: 3, fill: iota}
  Less: {compare: less}
  Point: point,clamp
  Out: {count: 3}
steps:
  - {dispatch: Main, groups: 1}
  # A gather gives the lower left texel first, and goes on anticlockwise.
  - expect: {Out: [[1, 1, 1, 0], [1, 1, 0, 0], [4.5, 13.5, 2.5, 0]]}
