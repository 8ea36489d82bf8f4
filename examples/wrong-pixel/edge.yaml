# Blurring one colour must not darken it. This job fails: see docs/debugger.md.
shader: edge.hlsl
resources:
  Source: {size: [24, 3], fill: [0.75, 0.375, 0.1875, 1]}
  Blurred: zeros:24x3
  Width: 24
steps:
  - dispatch: Blur
  - expect: {Blurred: {min: 0.1875}}
