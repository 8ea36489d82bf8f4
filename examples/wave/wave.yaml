# Two drops spread for 200 steps, and wave.png shows the water.
shader: wave.hlsl
resources:
  Previous: {size: [256, 256], format: r32f}
  Current: {size: [256, 256], format: r32f}
  Next: {size: [256, 256], format: r32f}
  Picture: {size: [256, 256], format: rgba8}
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
  - save: {Picture: wave.png}
  - expect: {Current: {finite: true, min: -0.5, max: 0.5}}
