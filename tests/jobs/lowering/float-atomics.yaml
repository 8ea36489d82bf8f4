shader: float-atomics.comp
devices: [cpu]
resources:
  Sums: {data: [0, 0.25]}
steps:
  - {dispatch: main, groups: [5]}
  - expect: {Sums: [1225, 1250.25]}
