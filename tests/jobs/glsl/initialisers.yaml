shader: initialisers.comp
resources:
  Results: {count: 1}
steps:
  - {dispatch: main, groups: 1}
  - expect: {Results: [2.5, 3, 3, 1]}
  - {dispatch: main, groups: 1, set: {gain: 7}}
  - expect: {Results: [7, 3, 3, 1]}
