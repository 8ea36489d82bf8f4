// A pass's arguments stand among the kernel's inputs. They may be macros, constants that the host sets, or left out.
#define TWICE(x) (2 * (x))
struct Place { uint index : SV_GroupIndex; };
RWStructuredBuffer<float> Out;
float gain;

[numthreads(2, 1, 1)]
void Fill(uniform uint first, Place place, uniform float2 ramp, uint2 group : SV_GroupID, uniform float extra = 100)
{
    Out[first + 2 * group.x + place.index] = ramp.x + ramp.y * place.index + extra;
}

technique11 Both
{
    pass Short { SetComputeShader(CompileShader(cs_5_0, Fill(0, float2(1, gain)))); }
    pass Full { SetComputeShader(CompileShader(cs_5_0, Fill(TWICE(1), vector<float, 2>(5, 1), -gain))); }
}
