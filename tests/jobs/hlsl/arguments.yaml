shader: arguments.fx
resources:
  Out: zeros:6
steps:
  - {dispatch: Both/Short, groups: 1, set: {gain: 3}}
  - {dispatch: Both/Full, groups: 2, set: {gain: 2}}
  - expect: {Out: [101, 104, 3, 4, 3, 4]}
