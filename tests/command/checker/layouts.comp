#version 430
layout(local_size_x = 1) in;

// check: --groups 1 Named=zeros:1 Loose=zeros:1 Wide=zeros:1 Later=zeros:1
// check: --groups 1 Named=zeros:1 Loose=zeros:1 Wide=zeros:1 Later=zeros:1 --profile vulkan
#define TIGHT layout(std430, binding = 0)
TIGHT buffer Named { float named[]; };
layout(binding = 1) buffer Loose { float loose[]; }; // 1 error: stride "4 bytes as std430, and 16 as std140"
layout(binding = 2) buffer Wide { vec4 wide[]; }; // 1 warning: stride "layout(std430)"
layout(std430) buffer;
layout(binding = 3) buffer Later { float later[]; };

void main()
{
    named[0] = loose[0] + wide[0].x + later[0];
}
