shader: quads.hlsl
devices: [cpu, vulkan]
resources:
  Out: {size: [6, 2], format: rgba32f}
  Levels: {size: [8, 8], format: r32f, mips: 3, fill: iota}
  Point: point,clamp
steps:
  - {dispatch: Square, groups: 1}
  - expect:
      Out:
        - [[1, 1, 0, 6], [1, 1, 1, 107], [5, 5, 4, 208], [5, 5, 9, 309], [9, 9, 16, 410], [9, 9, 25, 511]]
        - [[2, 1, 0, 0], [2, 1, 1, 101], [10, 5, 4, 202], [10, 5, 9, 303], [18, 9, 16, 404], [18, 9, 25, 505]]
  # A step of two texels is level 1. Each level's texels are the means of those of 0, 1, 2, ... beneath them.
  - {dispatch: Row, groups: 1}
  - expect:
      "Out[0,0]": [9, 4.5, 0, 13.5]
      "Out[1,0]": [9, 6.5, 2, 13.5]
      "Out[3,0]": [9, 22.5, 18, 13.5]
