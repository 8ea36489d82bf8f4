float gain : GAIN <string uiname = "Gain"; float uimax = 9;> = 3;
float2 bias = {1, 2};
Texture2D<float> Ramp;
RWStructuredBuffer<float> Output : BACKBUFFER;

SamplerState Repeating
{
    Filter = MIN_MAG_MIP_POINT;
    AddressU = Wrap;
    AddressV = WRAP;
};

[numthreads(2, 1, 1)]
void Scale(uint3 id : SV_DispatchThreadID)
{
    Output[id.x] = gain * Ramp.SampleLevel(Repeating, float2(1.25 + 0.5 * id.x, 0.5), 0);
}

[numthreads(2, 1, 1)]
void Shift(uint3 id : SV_DispatchThreadID) { Output[id.x] += bias[id.x]; }

technique11 Both
{
    pass First { SetComputeShader(CompileShader(cs_5_0, Scale())); }
    pass Second
    {
        SetVertexShader(NULL);
        SetComputeShader(CompileShader(cs_5_0, Shift()));
    }
}
