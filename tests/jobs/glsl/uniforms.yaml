shader: uniforms.comp
resources:
  Results: {count: 4}
  Unnumbered: {data: [0.5]}
steps:
  - dispatch: main
    groups: 1
    set: {scale: 0.5, shift: [3, -5], lights: [0, 1, 2, 3, 1, 4, 5, 6], turn: [1, 2, 3, 4], steps: [7, 8, 9]}
  - expect: {Results: [4, 5, 21, 9.5]}
