// Passes in groups, shader variables, and sampler states in the other spellings that Effects takes.
Texture2D<float> Ramp;
RWStructuredBuffer<float> Out;

SamplerState Modes[3] = {
    { Filter = MIN_MAG_MIP_POINT; AddressU = D3D11_TEXTURE_ADDRESS_WRAP; },
    { Filter = MIN_MAG_MIP_POINT; AddressU = MirrorOnce; },
    { Filter = MIN_MAG_MIP_POINT; AddressU = 4; BorderColor = float4(0.5, 0, 0, 0); },
};
SamplerComparisonState Below { Filter = COMPARISON_MIN_MAG_MIP_POINT; ComparisonFunc = LESS_EQUAL; };
sampler2D Old = sampler_state { Texture = <Unused>; MinFilter = Point; MagFilter = Point; AddressU = Wrap; };

[numthreads(1, 1, 1)]
void Read(uniform uint slot, uniform SamplerState state)
{
    Out[slot] = Ramp.SampleLevel(state, float2(-0.375, 0.5), 0);
}

[numthreads(1, 1, 1)]
void Others()
{
    Out[3] = Ramp.SampleCmpLevelZero(Below, float2(0.375, 0.5), 0.25) * 10 +
             Ramp.SampleCmpLevelZero(Below, float2(0.125, 0.5), 0.25);
    Out[4] = tex2Dlod(Old, float4(1.875, 0.5, 0, 0)).x;
}

ComputeShader Readers[2] = { CompileShader(cs_5_0, Read(0, Modes[0])), CompileShader(cs_5_0, Read(1, Modes[1])) };

fxgroup All
{
    technique11 Sampling
    {
        pass Wrap { SetComputeShader(Readers[0]); }
        pass Mirror { ComputeShader = Readers[1]; }
        pass Border { ComputeShader = compile cs_5_0 Read(2, Modes[2]); }
    }
}
