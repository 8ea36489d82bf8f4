shader: one-dimension.comp
resources:
  Line: {size: [4], format: r16f, data: [0, 2, 4, 6], mips: 2, filter: linear, address: border}
  Lines: {size: [2, 3], format: r32f, fill: iota, filter: point}
  Pairs: {size: [2, 2], format: rg32f, fill: iota}
  Out: {count: 7}
steps:
  - {dispatch: main, groups: [1]}
  - {expect: {Out: [3, 4, 1, 5, 2, 23, 2], Pairs: [0, 1, 2, 3, 22, 23, 6, 7]}, tolerance: 0.02}
