shader: signed-atomics.hlsl
resources:
  Result: {count: 1, fill: zeros}
steps:
  - {dispatch: Main, groups: [1]}
  - expect: {Result: [-3, 4, 4294967295]}
