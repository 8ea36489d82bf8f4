shader: views.spv
resources:
  Raw: {data: [10, 20, 30, 40, 50]}
  Found: {count: 2, counter: 1}
steps:
  - {dispatch: , groups: 1}
  - expect: {Raw: [21, 20, 30, 40, 50], "Found[1]": 40, Found.counter: 2}
