// Only the counter of this buffer is used, and its elements are larger than a counter.
RWStructuredBuffer<float3> Queue;
RWStructuredBuffer<uint> Ticket;

[numthreads(1, 1, 1)]
void Take() { Ticket[0] = Queue.IncrementCounter(); }
