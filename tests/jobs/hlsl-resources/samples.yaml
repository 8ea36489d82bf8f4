shader: samples.hlsl
devices: [cpu]
resources:
  Source: {size: [2, 1, 4], format: r32f, fill: iota}
  Target: {size: [1, 1, 4], format: r32f}
  Out: {count: 4}
steps:
  - {dispatch: Main, groups: 1}
  - expect:
      Out: [[1, 42, -2, -6], [3, 42, 6, -2], [5, 42, -6, 2], [7, 42, 2, 6]]
      Target: [6, 4, 2, 0]
