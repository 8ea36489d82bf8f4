shader: kernels.hlsl
resources:
  Values: zeros:4
steps:
  - for: {slot: [0, 2], amount: [5, 7]}
    steps:
      - {dispatch: Put, groups: 1, set: {slot: $slot, amount: $amount}}
  - expect: {Values: [5, 0, 7, 0]}
  # 0 + 1 + 2, twice.
  - repeat: 2
    steps:
      - repeat: 3
        as: i
        steps:
          - {dispatch: Add, set: {amount: $i}}
  - expect: {Values: [11, 6, 13, 6]}
  - for: {factors: [[1, 2], [3]]}
    steps:
      - for: {factor: $factors}
        steps:
          - {dispatch: Add, defines: {FACTOR: $factor}, set: {amount: 10}}
  - expect: {Values: [71, 66, 73, 66]}
  - repeat: 0
    steps:
      - dispatch: Add
  # 1 + 1.5 + 2 + 2.5
  - repeat: 4
    steps:
      - {dispatch: Add, set: {amount: {from: 1, step: 0.5}}}
  - expect: {Values: [78, 73, 80, 73]}
