#include "facts.hlsli"

int Classify(int x)
{
    int result = 0;
    switch (x) {
    case 0:
    case 1: result += 1; break;
    default: return -1;
    case 2 + 3: {
        if (result == 0)
            break;
        result = 100;
        break;
    }
    }
    return result + 10;
}

int FindProduct(int wanted)
{
    [loop] for (int a = 2; a < 6; a++)
        [unroll] for (int b = 2; b < 6; b++)
            if (a * b == wanted)
                return 10 * a + b;
    return 0;
}

[numthreads(1, 1, 1)]
void Main()
{
    SAME(int4(Classify(I(0)), Classify(I(1)), Classify(I(5)), Classify(I(9))), int4(11, 11, 10, -1));
    SAME(int2(FindProduct(I(12)), FindProduct(I(7))), int2(34, 0));

    int sum = 0;
    for (int i = 0, j = I(10); i < j; i++, j--) {
        switch (i) {
        case 1: continue;
        case 3: break;
        default: sum += i; break;
        }
        sum += 100;
    }
    SAME(sum, 406);
    SAME(i, 5);

    int rounds = 0;
    do {
        if (++rounds < I(3))
            continue;
        sum = 0;
    } while (rounds < I(2));
    SAME(int2(rounds, sum), int2(2, 406));
    while (true) {
        [branch] if (rounds++ > I(4))
            break;
    }
    SAME(rounds, 6);
    {
        int rounds = I(1);
        [flatten] if (rounds)
            if (!rounds)
                sum = 1;
            else
                sum = 2;
    }
    SAME(int2(rounds, sum), int2(6, 2));
}
