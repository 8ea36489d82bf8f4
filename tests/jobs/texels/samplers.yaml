shader: samplers.hlsl
resources:
  Ramp: {size: [4, 4], format: r16f, mips: 3, data: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]}
  Depth: {size: [2, 2], format: r32f, data: [0.25, 0.75, 0.5, 1]}
  Clamp: {filter: linear, address: clamp}
  Wrap: {filter: linear, address: wrap}
  Mirror: {filter: linear, address: mirror}
  Blocky: {filter: linear, mag_filter: point}
  Smooth: {filter: point, mag_filter: linear}
  Nearer: {filter: point, address: clamp, compare: less}
  Out: {count: 8}
steps:
  - {dispatch: main, groups: [1]}
  - expect:
      Out: [[0, 0, 9, 7], [1.5, 2, 6.5, 5], [0, 1, 8.5, 6], [2.5, 1.25, 7.5, 2.5], [5, 6, 2, 1], [4, 6, 7, 15], [0, 1, 1, 0],
            [1, 2.75, 0.75, 2.5]]
    tolerance: 0.02
