# Under Unity each thread changes its own copy of a constant, and the next dispatch starts afresh.
shader: unity-writes.compute
resources:
  Out: zeros:2
steps:
  - repeat: 2
    steps:
      - {dispatch: Main, groups: 1, set: {state: 5, pair: [0, 1, 0, 10]}}
      - expect: {Out: [512, 621]}
