Buffer<int2> In;
RWBuffer<uint> Out;

[numthreads(1, 1, 1)]
void Main() { Out[0] = In[0].x >> In[0].y; }
