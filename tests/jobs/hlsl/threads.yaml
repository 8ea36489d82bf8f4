shader: threads.hlsl
resources:
  Results: {count: 6}
  Words: zeros:2
  Hits: zeros:2x1
steps:
  - {dispatch: Main, groups: 2}
  - expect: {Results: [52, -3, 255, 84, -3, 255], Words: [7, 1], Hits: [24, 32]}
