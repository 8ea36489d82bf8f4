shader: kernels.hlsl
resources:
  Agents: [[0, 0, 1], [1, 0, 5], [2, 0, 2], [3, 0, 7]]
  Old: {count: 4, counter: 0}
  Values: zeros:12
  Args: [9, 9, 1, 1]
steps:
  - {dispatch: KeepOld, groups: 4, set: {slot: 5}}
  - expect: {Old: [[3, 0, 7], [1, 0, 5]], Old.counter: 2}
    unordered: true
  - expect: {Old.age: {min: 5, sum: 12}}
  - copy: {from: Old.counter, to: Args, offset: 4}
  - {dispatch: Add, indirect: {resource: Args, offset: 4}, set: {amount: 1}}
  - expect: {Args: [9, 2, 1, 1], Values: [1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0]}
  - counter: {Old: 0}
  - {dispatch: KeepOld, groups: 4, set: {slot: 6}}
  - expect: {Old: [3, 0, 7]}
  - copy: {from: Args, to: Old.counter}
  - expect: {Old.counter: 9}
