shader: kernels.hlsl
resources:
  Values: zeros:68
  Words: [1.5, 7]
  Mixed: {as: Agent, data: [[1, 2, 3], [4, 5, 6], [0, 0, 0], [0, 0, 0]]}
  Colours: {count: 2, format: rgba8}
steps:
  - {dispatch: Add, bind: {Values: {resource: Values, offset: 256}}, set: {amount: 2}}
  - expect: {Values: {sum: 8}, "Values[63]": 0, "Values[64]": 2}
  - {dispatch: Negate, groups: 1}
  - expect: {Words: [-1.5, -7]}
  - {dispatch: Negate, groups: 1, bind: {Words: Mixed}}
  - {dispatch: Move, groups: 1, bind: {Agents: {resource: Mixed, stride: 12}}, set: {shift: [10, 0]}}
  - expect: {Mixed.pos.x: [9, 14, 10, 10], Mixed.age: [4, 7, 1, 1]}
  - dispatch: Paint
  - expect: {Colours: [[0.2, 0.4, 0, 1], [0.2, 0.4, 1, 1]]}
