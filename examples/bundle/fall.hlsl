struct Body { float height, speed; };

RWStructuredBuffer<Body> Bodies;
float seconds;

[numthreads(64, 1, 1)]
void Fall(uint i : SV_DispatchThreadID)
{
    uint count, stride;
    Bodies.GetDimensions(count, stride);
    if (i >= count)
        return;
    Bodies[i].speed += 10 * seconds;
    Bodies[i].height = max(Bodies[i].height - Bodies[i].speed * seconds, 0);
}
