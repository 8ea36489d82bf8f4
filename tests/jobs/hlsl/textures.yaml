shader: textures.hlsl
resources:
  Tally: zeros:4
  zero: 0
  Flat: {size: [4, 2], format: r32f, fill: iota, mips: 2}
  Layers: {size: [2, 1, 3], format: r32f, fill: iota}
  Volume: {size: [2, 2, 2], format: r32ui, fill: iota}
  Sky: {size: [1, 1, 6], format: r32f, fill: iota}
  Smooth: {size: [2, 1], format: rgba8, data: [[0, 0, 0, 1], [1, 0.4, 0, 1]]}
  Point: point,wrap
  Linear: linear,clamp
steps:
  - for: {folded: [0, 1]}
    steps:
      - {dispatch: Main, groups: 1, defines: {FOLDED: $folded}}
      - expect: {Tally: [16, 0, 0, 0]}
