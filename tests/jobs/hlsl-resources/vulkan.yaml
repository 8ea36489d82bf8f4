shader: vulkan.hlsl
defines: [WIDTH=6, 7=-2]
resources:
  Map: {size: [2, 1], format: r32f, data: [50, 60], filter: point, address: wrap}
  Out: {count: 6}
steps:
  - {dispatch: Main, groups: 1, raw: {pushed: [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0]}}
  - expect: {Out: [6, -6, -10, -20, -100, -120]}
