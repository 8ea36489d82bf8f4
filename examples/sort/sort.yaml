# Sorts 4,096 keys in 21 dispatches, two keys to a thread.
shader: sort.hlsl
resources:
  Keys: random:4096
steps:
  - {dispatch: SortBlocks, threads: [2048]}
  - for: {level: [512, 1024, 2048, 4096]}
    steps:
      - for: {stride: [2048, 1024, 512, 256]}
        steps:
          - {dispatch: Exchange, threads: [2048], set: {level: $level, stride: $stride}}
      - {dispatch: FinishLevel, threads: [2048]}
  - expect: {Keys: {sorted: true}}
