# An increment gives the value before it, and a decrement the value after.
shader: counters.comp
resources:
  taken: {data: [10]}
  left: {data: [20]}
  odd: {data: [0, 0]}
  Up: {count: 4}
  Down: {count: 4}
steps:
  - {dispatch: main, groups: 1}
  - {expect: {Up: [10, 11, 12, 13], Down: [16, 17, 18, 19]}, unordered: true}
  - {dispatch: main, groups: 1, defines: [SHARING]}
  - expect: {taken: [18], left: [12], odd: [0, 6]}
