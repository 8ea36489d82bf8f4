shader: kernels.hlsl
resources:
  Pyramid: {size: [4, 4], fill: iota, mips: 3}
  Level: {size: [2, 2], format: r32f}
  Flat: {count: 4, as: float}
steps:
  - expect: {Pyramid@1: [2.5, 4.5, 10.5, 12.5], Pyramid@2: 7.5, "Pyramid[1,2]": 9}
  - for: {from: [0, 1], to: [1, 2]}
    steps:
      - {dispatch: Shrink, bind: {Larger: Pyramid@$from, Smaller: Pyramid@$to}}
  - copy: {from: Pyramid@1, to: Level}
  - copy: {from: Level, to: Flat}
  - expect: {Pyramid@2: 15, Level: [5, 7, 13, 15], Flat: [5, 7, 13, 15]}
