# 25,600 particles move for two seconds, and are drawn as points to particles.png.
device: vulkan
shader: move.hlsl
resources:
  Particles: {count: 25600, stride: 24}
  Screen: {size: [384, 384], format: rgba8}
steps:
  - {dispatch: Scatter, threads: [25600]}
  - repeat: 120
    steps:
      - {dispatch: Move, threads: [25600], set: {dt: 0.0166667}}
  - draw: points
    vertices: 25600
    vertex: {shader: show.hlsl, entry: Vertex}
    pixel: {shader: show.hlsl, entry: Pixel}
    target: Screen
    clear: [0.02, 0.02, 0.05, 1]
    blend: add
  - save: {Screen: particles.png}
  - expect: {Particles.position.x: {min: -0.96, max: 0.96}, Particles.position.y: {min: -0.96, max: 0.96}}
