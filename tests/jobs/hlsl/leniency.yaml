shader: leniency.hlsl
resources:
  Out: zeros:3
steps:
  - {dispatch: , groups: 1, raw: {Params: [1.0, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0]}}
  - expect: {Out: [46, 8, 2]}
