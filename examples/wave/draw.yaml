# The same water, drawn on a grid of triangles to grid.png.
device: vulkan
shader: wave.hlsl
resources:
  Previous: {size: [256, 256], format: r32f}
  Current: {size: [256, 256], format: r32f}
  Next: {size: [256, 256], format: r32f}
  Picture: {size: [256, 256], format: rgba8}
  Screen: {size: [512, 256], format: rgba8}
steps:
  - {dispatch: Drop, threads: [256, 256]}
  - copy: {from: Next, to: Previous}
  - copy: {from: Next, to: Current}
  - repeat: 200
    steps:
      - {dispatch: Step, threads: [256, 256]}
      - swap: [Previous, Current]
      - swap: [Current, Next]
  - {dispatch: Shade, threads: [256, 256]}
  - draw: triangles
    vertices: 390150 # six for each of 255 x 255 cells
    vertex: {shader: grid.hlsl, entry: Vertex}
    pixel: {shader: grid.hlsl, entry: Pixel}
    target: Screen
    clear: [0.02, 0.02, 0.05, 1]
    depth_test: true
  - save: {Screen: grid.png}
  - expect: {Screen.a: {min: 1}}
