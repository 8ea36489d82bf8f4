shader: bindless.hlsl
devices: [cpu]
resources:
  "Maps[3]": {size: [1, 1], data: [300]}
  "Maps[900]": {size: [1, 1], data: [900]}
  "Lists[0]": {data: [1]}
  "Lists[1]": {count: 2, counter: 0}
  "Lists[2]": {data: [2]}
  "Lists[3]": {count: 2, counter: 1}
  "Many[998]": {count: 1}
  "Many[999]": {count: 2}
  Fallback: {size: [1, 1], data: [100]}
  Choices: {data: [3, 900, 0, 3]}
  Out: {count: 4}
  "ResourceDescriptorHeap[0]": {data: [5, 0, 6, 2], stride: 8}
  "ResourceDescriptorHeap[1]": {data: [10.0, 0, 0, 0]}
  "ResourceDescriptorHeap[5]": {size: [2, 1], format: r32f, data: [1, 2]}
  "ResourceDescriptorHeap[6]": {size: [2, 1], format: r32f, data: [3, 4]}
  "ResourceDescriptorHeap[70000]": {count: 2, as: float}
  "SamplerDescriptorHeap[0]": point,clamp
  "SamplerDescriptorHeap[2]": point,wrap
steps:
  - {dispatch: Arrays, groups: 1}
  - {dispatch: Heaps, groups: 1}
  - expect:
      Out: [304, 908, 104, 308]
      "Lists[1]": [1, 0]
      "Lists[3]": [0, 12]
      "ResourceDescriptorHeap[70000]": [20, 30]
