shader: resource-arrays.comp
resources:
  A: {data: [1]}
  B: {data: [2, 0, 0]}
  C: {data: [3, 0]}
  Even: {size: [1, 1], fill: 0}
  Odd: {size: [1, 1], fill: 0}
  Results: {count: 3}
steps:
  - dispatch: main
    groups: 1
    bind: {"Lists[0]": A, "lists[1]": B, "Lists[2]": C, "tallies[0]": Even, "tallies[1]": Odd}
  - expect: {Results: [101, 302, 203], A: [1], B: [3, 0, 0], C: [5, -1], Even: [4], Odd: [2]}
