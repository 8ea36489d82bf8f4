# A define sets the specialisation constant of that name or id, and is otherwise a macro.
shader: include.comp
defines: {0: 3, BIAS: 10, FACTOR: 2}
resources:
  Values: {data: [1, 2, 3, 4, 5, 6]}
steps:
  - {dispatch: main, threads: 6}
  - expect: {Values: [26, 24, 22, 32, 30, 28]}
