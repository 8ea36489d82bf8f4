shader: images.comp
resources:
  sampler: {size: [2, 1], format: r16f, data: [2, 4], filter: linear}
  texture2D: {size: [2, 1]}
  "layers[0]": {size: [2, 1], format: r32f, data: [-1, -1], filter: point}
  "layers[1]": {size: [2, 1], format: r32f, data: [10, 20], filter: point}
steps:
  - {dispatch: main, groups: 1}
  - {expect: {texture2D: [13, 23]}, tolerance: 0.001}
