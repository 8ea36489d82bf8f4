# Each round's counts are written by the dispatch just before: the total t becomes t + 2 (t + 1).
shader: indirect.hlsl
resources:
  Arguments: {count: 4, fill: zeros}
  Total: {data: [0]}
steps:
  - repeat: 4
    steps:
      - {dispatch: Plan, groups: [1]}
      - {dispatch: Count, indirect: {resource: Arguments, offset: 4}}
  - expect: {Total: [80]}
