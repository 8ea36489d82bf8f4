# A thread that has left by one break is not touched by what the others do on their way to the next.
shader: exits.hlsl
resources:
  Left: {count: 4}
steps:
  - {dispatch: Main, groups: [2]}
  - expect: {Left: [5, 5, 9, 5]}
