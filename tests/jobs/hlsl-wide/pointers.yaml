shader: pointers.hlsl
devices: [cpu]
resources:
  Last: {data: [0, 0, 4, 5, 6], as: Link}
  First: {data: [Last.address, 0, 1, 2, 3], as: Link}
  Out: {count: 3}
steps:
  - {dispatch: Main, groups: 5, set: {pushed: [10, First.address]}}
  - expect: {Last: [0, 15, 40, 50, 60], First.visits: [15], Out: [10, 20, 30]}
