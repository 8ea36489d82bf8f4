shader: driver-layout.comp
resources:
  Plain: {data: [1, 2, 3]}
  Shared: {count: 3}
steps:
  - {dispatch: main, groups: 1, set: {first: 2, second: [0, 10]}}
  - expect: {Plain: [12, 14, 16], Shared: [12, 14, 16]}
