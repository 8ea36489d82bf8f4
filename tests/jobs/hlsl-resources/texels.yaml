shader: texels.hlsl
resources:
  Pairs: {size: [2, 1], format: rgba32f, data: [1, 2, 3, 4, 5, 6, 7, 8]}
  Copies: {count: 1, format: rgba32f}
  Matrices: {format: rgba32f, data: [1, 2, 3, 4]}
  "Holders[2].maps[1]": {size: [1, 1], data: [7]}
  Old: {size: [2, 1], format: r32f, data: [1, 9], filter: point}
  Out: {count: 4}
steps:
  - {dispatch: Main, groups: 1, set: {factor: 3}}
  - expect: {Out: [3, 4, 21, 9], Copies: [5, 6, 7, 5]}
