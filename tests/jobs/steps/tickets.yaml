shader: tickets.hlsl
resources:
  Queue: {count: 8, counter: 3}
  Ticket: zeros:1
steps:
  - {dispatch: Take, groups: 1}
  - {dispatch: Take, groups: 1}
  - expect: {Ticket: [4], Queue.counter: 5}
