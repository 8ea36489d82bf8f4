shader: counter-operations.comp
resources:
  value: {data: [10]}
  Results: {count: 6}
steps:
  - {dispatch: main, groups: 1}
  - expect: {Results: [10, 15, 12, 20, 6, 5]}
