shader: views.comp
resources:
  Levels: {size: [2, 2], format: r32f, data: [1, 2, 3, 6], mips: 2, filter: point}
  Biased: {size: [2, 2], format: r32f, data: [10, 20, 30, 60], mips: 2, filter: point, lod_bias: 1}
  Values: {count: 4, fill: iota}
steps:
  - dispatch: main
    groups: [1]
    bind: {Coarse: Levels@1, Fine: Levels@0, Part: {resource: Values, offset: 4}}
  - expect: {Levels: [3, 4, 3, 4], Values: [0, 31, 32, 3]}
