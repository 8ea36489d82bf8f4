# Code that was compiled for two buffers must not serve where they are one.
shader: twice.comp
devices: [cpu]
resources: {First: [1, 0], Second: [5, 0]}
steps:
  - {dispatch: main, threads: [1], bind: {A: First, B: Second}}
  - expect: {First: [2, 2], Second: [50, 0]}
  - {dispatch: main, threads: [1], bind: {A: First, B: First}}
  - expect: {First: [30, 30]}
