shader: resources.hlsl
resources:
  A: {data: [1]}
  B: {data: [2]}
  Many[0]: {data: [10]}
  Many[1]: {data: [20]}
  Many[2]: {data: [30]}
  Spare[1]: {data: [400]}
  Look.table: {data: [7]}
  First: {data: [100]}
  Second: {data: [200]}
  Out: {count: 16}
steps:
  - dispatch: Main
    groups: [1]
    set: {Look.bias: 70}
    bind: {"Sinks[0]": First, "Sinks[1]": Second}
  - expect:
      Out: [1, 10, 1, 20, 460, 2, 1, 77,
            2, 200, 12, 30, 460, 2, 1, 77]
      First: [105]
      Second: [206]
