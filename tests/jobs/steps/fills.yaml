shader: kernels.hlsl
resources:
  Values: iota:4
  Source: {count: 1000, fill: {random: [2, 3]}, seed: 7}
  Agents: {count: 4, fill: iota}
  Old: {count: 3, fill: [1, 2, 3], fields: {pos.y: 9}}
  Words: {count: 4, fill: 1.5}
steps:
  - {dispatch: Add, set: {amount: 10}}
  - expect:
      Values: [10, 11, 12, 13]
      Source: {min: 2, max: 3, sorted: false}
      Agents: [[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11]]
      Old: [1, 9, 3, 1, 9, 3, 1, 9, 3]
      Words: [0x3fc00000, 1.5, 1.5, 1.5]
  # The standard deviation of this sum is sqrt(1000 / 12) = 9.1, and the tolerance is four of them.
  - expect: {Source: {sum: 2500, tolerance: 0.015}}
