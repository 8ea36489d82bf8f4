# The members end at bytes 28 and 12, and a host's structs at 32 and 16. Either size binds.
shader: padded-blocks.comp
resources:
  Bounds: {data: [1, 2, 3, 4, 5, 6], stride: 32}
  Shift: {data: [10, 20, 30], stride: 16}
  Tight: {data: [0, 0, 0, 1, 1, 1], stride: 28}
steps:
  - {dispatch: main, groups: 1}
  - {dispatch: main, groups: 1, bind: {Bounds: Tight}}
  - expect: {Bounds: [11, 22, 33, 14, 25, 36], Tight: [10, 20, 30, 11, 21, 31]}
