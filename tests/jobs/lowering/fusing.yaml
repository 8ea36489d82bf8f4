# (1 + 2^-12)^2 is 1 + 2^-11 + 2^-24, and only a fused product keeps the last term.
shader: fusing.comp
devices: [cpu]
resources:
  Values: {data: [1.000244140625, -1.00048828125]}
  Out: {count: 2}
steps:
  - {dispatch: main, groups: [1]}
  - expect: {Out: [1, 0]}
