// A test states one fact a line. The job expects the number of facts, and that no line is listed as false.
// Each job runs twice: with FOLDED, the compiler sees the operands; without, they only arrive at run time.
RWStructuredBuffer<uint> Tally; // how many facts ran, and then the lines of the first false ones
uint zero;
static uint fact_count, false_count;

void Record(bool holds, uint line_number)
{
    Tally[0] = ++fact_count;
    false_count += !holds; // not under the `if`: Mesa 22 takes time exponential in a chain of those
    if (!holds && false_count <= 3)
        Tally[false_count] = line_number;
}

#define SAME(got, wanted) Record(all((got) == (wanted)), __LINE__)
#define NEAR(got, wanted) Record(all(abs((got) - (wanted)) < 2e-3), __LINE__)

#if FOLDED
#define U(x) uint(x)
#define I(x) int(x)
#define F(x) float(x)
#else
#define U(x) (uint(x) ^ zero)
#define I(x) asint(asuint(int(x)) ^ zero)
#define F(x) asfloat(asuint(float(x)) ^ zero)
#endif
