#version 310 es
layout(local_size_x = 6) in;
layout(std430, binding = 0) buffer Out { ivec4 results[]; };

struct Stack { int items[20]; int size; };
const int primes[10] = int[](2, 3, 5, 7, 11, 13, 17, 19, 23, 29);
int chosen[10];

void push(inout Stack stack, int item) { stack.items[stack.size++] = item; }

// Inlined twice, its one store gives the array two different sets of constants.
void choose(int step) { chosen = int[](0, step, 2 * step, 3 * step, 4 * step, 5 * step, 0, 0, 0, 0); }

void main()
{
    int x = int(gl_LocalInvocationIndex);
    Stack stack;
    stack.size = 0;
    for (int i = 0; i <= x; i++)
        push(stack, primes[i + x % 3]);

    mat3 m = mat3(1, 2, 3, 4, 5, 6, 7, 8, 9);
    m[x % 3][x / 3] = 0.0;
    m[(x + 1) % 3] *= 10.0;

    int grid[4][5];
    for (int i = 0; i < 20; i++)
        grid[i / 5][i % 5] = i * i;
    grid[x % 4][x / 2] += 1000;

    choose(3);
    int first = chosen[x];
    choose(100);
    results[x] = ivec4(stack.items[stack.size - 1] * stack.items[0], dot(m * vec3(1, 2, 3), vec3(1, 2, 3)),
                       grid[1][x / 2] + grid[x % 4][2], first + chosen[x]);
}
