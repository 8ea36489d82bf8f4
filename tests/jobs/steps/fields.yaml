shader: kernels.hlsl
resources:
  Agents: {count: 4, stride: 12, fields: {pos: [160, 90], age: iota}}
steps:
  - {dispatch: Move, set: {shift: [0.5, -1]}}
  - expect:
      Agents.pos.x: {min: 160.5, max: 160.5}
      Agents.pos: {sum: 998, finite: true}
      Agents.age: {data: [1, 2, 3, 4], sorted: true}
      Agents[2]: [160.5, 89, 3]
      Agents[3].age: 4
