shader: phis.spv
resources:
  Out: {count: 6}
steps:
  - {dispatch: main, groups: [1]}
  - expect: {Out: [1, 204, 6, 5, 8, 13]}
