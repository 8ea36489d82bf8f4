#version 310 es
layout(local_size_x = 12) in;
layout(std430, binding = 0) buffer Out { ivec4 results[]; };

// The default is entered from one case and falls into another.
int falls(int x)
{
    int sum = 1;
    switch (x) {
    case 5: sum += 10;
    case 2: sum *= 3;
    default: sum += 100;
    case 7: sum *= 2; break;
    case 0:
    case 9: return -sum;
    case 3: if (sum > 0) break; sum = 0;
    }
    return sum;
}

int leaves(int x)
{
    int sum = 0;
    for (int i = 0; i < 6; i++) {
        switch ((i + x) % 4) {
        case 0: continue;
        case 1: sum += i; break;
        default:
            int j = 0;
            do {
                if (i * j > x) return sum + 1000;
                sum += 10;
            } while (++j < 3 && sum < 70);
        }
        if (sum > 90) break;
    }
    return sum;
}

int calls;
bool count(bool result) { calls++; return result; }

void main()
{
    int x = int(gl_LocalInvocationIndex);
    calls = 0;
    bool either = count(x < 3) || count(x % 2 == 0) && count(x > 7);
    results[x] = ivec4(falls(x), leaves(x), either, calls);
}
