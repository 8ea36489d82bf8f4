#version 450
layout(local_size_x = 1) in;

layout(std430, binding = 0) buffer Lists { int items[]; } lists[3];
layout(r32ui, binding = 1) uniform uimage2D tallies[2];
layout(std430, binding = 2) buffer Results { int results[]; };

void main()
{
    for (int i = 0; i < 3; i++) {
        results[i] = lists[i].items.length() * 100 + atomicAdd(lists[i].items[0], i);
        imageAtomicAdd(tallies[i & 1], ivec2(0), uint(i + 1));
    }
    lists[2].items[1] = -1;
}
