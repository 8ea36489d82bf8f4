#version 460
layout(local_size_x = 1) in;

layout(binding = 0) uniform atomic_uint value;
layout(std430, binding = 0) buffer Results { uint results[]; };

void main()
{
    results[0] = atomicCounterAdd(value, 5u);
    results[1] = atomicCounterSubtract(value, 1u + 2u);
    results[2] = atomicCounterMax(value, 20u);
    results[3] = atomicCounterCompSwap(value, 20u, 6u);
    results[4] = atomicCounterXor(value, 3u);
    memoryBarrierAtomicCounter();
    results[5] = atomicCounter(value);
}
