shader: variables.comp
resources:
  Out: {count: 6}
steps:
  - {dispatch: main, groups: [1]}
  - expect:
      Out:
        - [4, 803, 29, 0]
        - [15, 1570, 1074, 103]
        - [55, 333, 180, 206]
        - [14, 800, 325, 309]
        - [39, 1558, 1053, 412]
        - [95, 306, 2098, 515]
