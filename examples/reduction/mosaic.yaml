# A Unity shader makes a picture, and a GLSL ES shader turns it into mosaic.png.
resources:
  Source: {size: [512, 288], format: rgba8}
  Mosaic: {size: [512, 288], format: rgba8}
steps:
  - {shader: ../unity/julia.compute, dispatch: CSMain, threads: [512, 288], bind: {Result: Source}}
  - {shader: mosaic.comp, dispatch: main, threads: [512, 288]}
  - save: {Mosaic: mosaic.png}
  - expect: {Mosaic.a: {min: 1}}
