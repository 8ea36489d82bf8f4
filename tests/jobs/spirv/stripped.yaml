shader: stripped.spv
resources:
  set2_binding5: {count: 3, fill: 0}
steps:
  - {dispatch: main, groups: 1, set: {member0: 100}}
  - expect: {set2_binding5: [106, 107, 0]}
  - {dispatch: main, groups: 1, defines: {0: 3, SCALE: -5, 2: true}}
  - expect: {set2_binding5: [-90, -91, -92]}
