shader: addresses.hlsl
devices: [cpu]
resources:
  Values: {data: [10.0, 20.0, 0.0], as: float}
  Nodes: {data: [Values.address, 3, 0.5, 0.25], as: Node}
  Out: {count: 2}
  Deepest: {size: [1, 1], data: [5, 1]}
steps:
  - {dispatch: Main, groups: 1, set: {first: Nodes.address}}
  - expect: {Values: [30.5, 60.25, 0], Out: [0.25, 0.25], Deepest: [0, 2]}
