shader: passes.fx
resources:
  Ramp: {size: [4, 1], format: r32f, data: [0.125, 0.25, 0.375, 0.75]}
  Old: {size: [4, 1], format: r32f, data: [1, 2, 3, 4]}
  Out: {count: 5}
steps:
  - {dispatch: Sampling/Wrap, groups: [1]}
  - {dispatch: Sampling/Border, groups: [1]}
  - {dispatch: Sampling/Mirror, groups: [1]}
  - {dispatch: Others, groups: [1]}
  - expect: {Out: [0.375, 0.25, 0.5, 10, 4]}
