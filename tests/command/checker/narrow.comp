#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_shader_atomic_int64 : enable
layout(local_size_x = 8) in;
struct Mixed { uint8_t flag; uint8_t level; uint16_t count; uint word; };
layout(std430, binding = 0) buffer Bytes { uint8_t bytes[]; };
layout(std430, binding = 1) buffer Structs { Mixed structs[]; };
layout(std430, binding = 2) buffer Longs { uint64_t longs[]; };
shared uint8_t tile[8];

// check: --groups 2 Bytes=iota:16 Structs=iota:8 Longs=iota:16 -D SHIFT=0u
// check: --groups 2 Bytes=iota:16 Structs=iota:8 Longs=iota:16 -D SHIFT=1u
void main()
{
    uint t = gl_LocalInvocationIndex, i = gl_GlobalInvocationID.x;
    tile[t] = bytes[i];
    barrier();
    bytes[i] = tile[7u - t];
    if (i % 2u == SHIFT * 2u)
        structs[i / 2u].flag = uint8_t(i);
    else
        structs[i / 2u].level = uint8_t(i); // 2 error: race "level"
    longs[i >> SHIFT] = uint64_t(i) << 40; // 2 error: race
}
