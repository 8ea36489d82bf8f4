shader: huge-index.hlsl
resources:
  Quads: {data: [1, 2, 3, 4]}
  Seen: {count: 4, fill: 7}
steps:
  - {dispatch: Main, groups: [1], set: {Indices: [268435456, 1073741824, 2147483648, 4026531840]}}
  - expect: {Quads: [1, 2, 3, 4], Seen: {min: 0, max: 0}}
