shader: kernels.hlsl
resources:
  Values: zeros:4
  amount: 3
  Packed: [0, 0, [5, 6], [7, 8]]
steps:
  - dispatch: Add
  - set: {amount: 1}
  # Another variant of the shader sees it too.
  - {dispatch: Add, defines: {FACTOR: 2}}
  - expect: {Values: [5, 5, 5, 5]}
  - {dispatch: Weigh, set: {weights: [1, 2], shift: [3, 4]}}
  - expect: {Values: [1, 2, 3, 4]}
  - {dispatch: Weigh, set: {"weights[1]": 9, shift.x: 8}}
  - expect: {Values: [1, 9, 8, 4]}
  - {dispatch: Weigh, bind: {Settings: Packed}}
  - expect: {Values: [7, 8, 5, 6]}
  - dispatch: Weigh
  - expect: {Values: [1, 9, 8, 4]}
  - {dispatch: Put, groups: 1, raw: {Settings: [0.5, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]}}
  - expect: {Values: [1, 9, 0.5, 4]}
