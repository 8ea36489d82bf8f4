# Each typed buffer has the format of the other sign; the words pass unchanged.
shader: other-sign.hlsl
resources:
  In: {format: rg32ui, data: [4294967288, 1]}
  Out: {format: r32i, count: 1}
steps:
  - {dispatch: Main, groups: [1]}
  - expect: {Out: [-4]}
