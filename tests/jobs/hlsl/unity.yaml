shader: unity.compute
resources:
  _Ramp: {size: [2, 1], data: [10, 20], filter: point, address: wrap}
  _Output: {count: 1}
  _U: 1.25
steps:
  - dispatch: Own
  - expect: {_Output: 10}
  - dispatch: Named
  - expect: {_Output: 20}
  - {dispatch: 1, defines: [DOUBLED]}
  - expect: {_Output: 40}
