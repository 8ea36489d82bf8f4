shader: append.spv
resources:
  Raw: {data: [0, 2.5]}
  Found: {count: 3, counter: 0}
steps:
  - {dispatch: Turn, groups: 1, set: {turn: [1, 2, 3, 4]}}
  - {dispatch: Fetch, groups: 1}
  - expect: {Found: [21, 43, 2.5, 2.5, 2.5, 2.5], Found.counter: 3}
