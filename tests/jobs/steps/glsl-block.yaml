shader: block.comp
resources:
  points: [10, 2, [1, 2, 3], [4, 5, 6]]
  Summary: {fill: zeros}
steps:
  - {dispatch: main, threads: 2, set: {amount: 0.5}}
  - expect:
      points: [12, 2, [2.5, 4.5, 6.5], [8.5, 10.5, 12.5]]
      points.total: 12
      points[1]: [8.5, 10.5, 12.5]
      Summary: [0.5, -2]
