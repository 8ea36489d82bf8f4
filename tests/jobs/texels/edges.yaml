# Outside a texture, the format's channels read as zero and the others keep their defaults; writes are dropped.
shader: edges.hlsl
resources:
  Red: {size: [2, 2], format: r32f, mips: 2, data: [1, 2, 3, 6]}
  Colour: {size: [1, 1], format: rgba8, fill: 1}
  Packed: {format: rgba8, data: [0, 0, 0, 0, 1, 0.2, 0, 0.6]}
  Counts: {size: [2, 2], format: r32ui, fill: zeros}
  Reals: {count: 2, format: r32f}
  Out: {count: 9}
steps:
  - {dispatch: Load, groups: [1], set: {Far: -2147483648}}
  - expect:
      Out: [[6, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1], [3, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 1], [0, 0, 0, 0],
            [1, 0.2, 0, 0.6], [0, 0, 0, 0]]
    tolerance: 1e-6
  - {dispatch: Store, groups: [1]}
  - expect: {Counts: [1, 2, 11, 12], Reals: [0.5, 1.5]}
