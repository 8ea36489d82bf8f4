# 767 is the bytes (255, 2, 0, 0), and 1022 is (254, 3, 0, 0).
shader: dots.spv
devices: [cpu]
resources:
  Rows: {data: [767, 1, -2, 3, 1022, 4, 5, 6, 0, 0, 0, 0]}
steps:
  - {dispatch: , groups: 1}
  - expect: {"Rows[2]": [783886, 8, -248, 64776]}
