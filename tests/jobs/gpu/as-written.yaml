shader: as-written.comp
defines: {EXTRA: 1000}
resources:
  Visits: {data: [5]}
  Out: {count: 5}
steps:
  - dispatch: main
    groups: [1]
    set:
      lights: [1, 2, 3, 4, -5, 6, 7, 8, 9, 10]
      frame: [1, 2, 3, 4, 5, 6]
      switches: [0, 1]
      steps: [7, 8, 9]
      factor: [2, 3]
  - expect: {Out: [8, -5, 52, 1, 1027], Visits: [9]}
