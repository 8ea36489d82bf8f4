# A structured buffer's bounds go by the element, before any multiplication, and a raw buffer's by the word.
shader: element-bounds.hlsl
resources:
  Rows: {data: [1, 2, 3, 4, 5, 6, 7, 8]}
  Words: {data: [1, 2, 3]}
  Out: {count: 2}
steps:
  - {dispatch: main, groups: [1], set: {Wrapping: 1073741825}}
  - expect: {Out: [[7, 0, 0, 0], [2, 3, 0, 0]], Rows: [1, 2, 3, 4, 5, 6, 7, 8], Words: [1, 2, 7]}
