shader: unity-keywords.compute
resources:
  Seen: {count: 3}
steps:
  - {dispatch: Main, groups: 1}
  - expect: {Seen: [1, 0, 0]}
  - {dispatch: Main, groups: 1, defines: [LARGE, GLOW, RAIN]}
  - expect: {Seen: [2, 1, 1]}
