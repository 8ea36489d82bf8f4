shader: subgroups.comp
devices: [cpu]
wave_size: 32
resources:
  Passed: {count: 21, fill: zeros}
steps:
  - {dispatch: main, groups: [1]}
  - expect: {Passed: {min: 100, max: 100}}
