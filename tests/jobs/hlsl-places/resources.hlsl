// Resources that travel through variables, structs, results and arrays.
StructuredBuffer<int> A, B, Many[3], Spare[2];
RWStructuredBuffer<int> Out, Sinks[2];

struct Source { StructuredBuffer<int> from; int scale; int Read() { return from[0] * scale; } };
struct Material { int bias; StructuredBuffer<int> table; };
Material Look;
static StructuredBuffer<int> current = B;

StructuredBuffer<int> Choose(bool first) { if (first) return A; return B; }
void Fetch(out StructuredBuffer<int> chosen) { chosen = A; }
int Sum(StructuredBuffer<int> all[3]) { return all[0][0] + all[1][0] + all[2][0]; }

[numthreads(2, 1, 1)]
void Main(uint id : SV_DispatchThreadID)
{
    uint at = id * 8;
    Out[at++] = Choose(id == 0)[0];
    Source sources[2] = { A, 10, B, 100 };
    Out[at++] = sources[id].Read();

    // The second trip sees a resource that is assigned after the use.
    StructuredBuffer<int> walker = A;
    int digits = 0;
    for (uint trip = 0; trip <= id; trip++) {
        digits = digits * 10 + walker[0];
        walker = B;
    }
    Out[at++] = digits;
    Out[at++] = Many[id + 1][0];
    Out[at++] = Sum(Many) + Spare[1][0];   // Spare[0] is never bound
    Out[at++] = current[0];
    Fetch(current);
    Out[at++] = current[0];
    Out[at++] = Look.table[0] + Look.bias;
    InterlockedAdd(Sinks[id][0], 5 + id);
}
