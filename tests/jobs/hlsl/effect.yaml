shader: effect.fx
resources:
  Ramp: {size: [2, 1], data: [10, 20]}
  Output: {count: 2}
steps:
  - dispatch: Both/First
  - dispatch: Both/Second
  - expect: {Output: [31, 62]}
  - {dispatch: Scale, set: {gain: 1}}
  - expect: {Output: [10, 20]}
