shader: no-layout.comp
resources:
  In: {data: [1, 2, 3]}
  Out: {count: 3}
steps:
  - {dispatch: main, groups: [1]}
  - expect: {Out: [2, 4, 6]}
