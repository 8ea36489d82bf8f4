shader: dropped-store.hlsl
resources: {Short: "zeros:2", Raw: "zeros:1", Out: "zeros:4"}
steps:
  - {dispatch: main, groups: [1], set: {first: [1, 2], next: [3, 4, 5, 6]}}
  - expect: {Out: [[7, 8, 1], [7, 0, 2], [0, 0, 3], [0, 0, 0]]}
