/* access_patterns.c: everyday indices must stay out of the gather, which changes no result and so fails no other
 * test. Each kernel is a few lines of GLSL, judged by what the passes decide, as the dump shows it. */
#include <string.h>

#include "cpu/import/import.h"
#include "cpu/passes/passes.h"
#include "runtime/runtime.h"
#include "support/outcome.h"

typedef struct pattern {
    const char *size, *body;
    bool along_rows;
    uint32_t least_run; /* of any index that the usual batch meets; 1 is a gather, 16 a vector or more */
    const char *plan;   /* a part of the final dump */
} pattern;

static const pattern patterns[] = {
    {"local_size_x = 64", "a[id.x] = a[id.x + 1u] + a[n];", true, 16, "UNIFORM"},
    {"local_size_x = 1", "if (id.x < n) a[id.x] = a[3u * id.x + 2u];", true, 16, "DENSE x1"},
    {"local_size_x = 10, local_size_y = 8", "a[id.y * n + group.x * 10u + local.x] = 1u;", true, 16, "DENSE x1"},
    {"local_size_x = 8, local_size_y = 8", "a[id.y * n + id.x] = a[clamp(int(id.x) - 1, 0, int(n))];", true, 16,
     "NEARBY or PIECES"},
    {"local_size_x = 64", "a[id.x] = a[(id.x + n - 1u) % n];", true, 16, "DENSE x1"},
    {"local_size_x = 64", "uint s = 0u; for (uint k = 0u; k < n; k++) s += a[min(id.x + k, n)]; a[id.x] = s;", true, 16,
     "DENSE x1"},
    {"local_size_x = 16, local_size_y = 16",
     "tile[local.y][local.x] = a[id.y * n + id.x]; barrier(); a[id.x] = tile[local.y][3];", false, 16,
     "SHUFFLED x1 planar]"},
    {"local_size_x = 8, local_size_y = 8",
     "tile[local.y][local.x] = a[id.y * n + id.x]; barrier(); a[id.x] = tile[2][local.x];", false, 8,
     "SHUFFLED x1 planar]"},
    {"local_size_x = 64", "tile[0][local.x] = n; barrier(); a[id.x] = tile[1][local.x];", false, 16, "planar zeroed"},
    {"local_size_x = 256", "tile[0][local.x] = n; barrier(); a[id.x] = tile[0][local.x ^ 5u];", false, 1, "FENCE"},
    {"local_size_x = 256", "tile[0][local.x] = n; barrier(); a[id.x] = tile[0][local.x ^ 128u];", false, 16, "BARRIER"},
    {"local_size_x = 256", "barrier(); a[id.x] += uint(99.0 * sin(float(local.x)));", false, 16, "[table]"},
    {"local_size_x = 64", "uint s = 0u; for (uint k = a[id.x]; k < n; k++) s += a[k]; a[id.x] = s;", true, 1,
     "WAVE_REDUCE"},
    {"local_size_x = 8, local_size_y = 8", "a[id.x * n + id.y] = a[id.x * n + id.y + 1u];", true, 16, "DENSE x1"},
    {"local_size_x = 4, local_size_y = 4, local_size_z = 4", "a[(id.x * 64u + id.y) * 64u + id.z] = 1u;", true, 16,
     "DENSE x1"},
    {"local_size_x = 64", "a[id.x] = a[a[id.x]];", true, 1, "[PIECES x1"},
    {"local_size_x = 64", "a[id.x] = b[id.x / 4u].v[id.x % 4u];", true, 4, "WINDOW or"},
    {"local_size_x = 64", "uint i = a[id.x], k = i & 3u; a[id.x] = b[i].v[k + 1u] + b[i].v[k];", true, 1, "PIECES x2"},
    {"local_size_x = 64", "a[id.x] = a[2u * id.x] + a[2u * id.x + 1u];", true, 16, "DENSE x2"},
    {"local_size_x = 64", "a[id.x] = c[min(a[id.x], n)] + c[min(a[id.x] + 1u, n)];", true, 1, "PIECES x2"},
    {"local_size_x = 64", "a[id.x] = a[id.x ^ n];", true, 1, "SWAPPED"},
    {"local_size_x = 64", "a[id.x] = a[n - id.x];", true, 16, "SWAPPED"},
    {"local_size_x = 64", "tile[0][local.x] = n; barrier(); a[id.x] = tile[0][a[id.x] & 15u];", false, 1, "PERMUTED"},
    {"local_size_x = 64", "uint t[12]; t[n] = 1u; a[id.x] = t[a[id.x]];", true, 1, "SELECTED"},
    {"local_size_x = 64", "if (a[id.x] > n) a[atomicAdd(a[0], 1u)] = id.x;", true, 1, "PACKED or"},
    {"local_size_x = 64", "if (id.x % 3u == n) c[atomicAdd(a[0], 1u)] = id.x;", true, 1, "PUSHED"},
    {"local_size_x = 64", "atomicAdd(tile[0][a[id.x] & 3u], 1u); barrier(); a[id.x] = tile[0][0];", false, 1,
     "BY_ELEMENT"},
    {"local_size_x = 64",
     "float x = float(id.x); while (x < 1e6) x = x * 2.0 + sin(x) + cos(x * x) + exp(-x); a[id.x] = uint(x);", true, 1,
     "DRAIN"},
    {"local_size_x = 64", "atomicAdd(a[a[id.x]], 1u);", true, 1, "BY_ADDRESS"},
    {"local_size_x = 64", "atomicAdd(a[b[id.x].v[0]], 1u);", true, 1, "LOGGED"},
    {"local_size_x = 64", "atomicAdd(tile[0][a[id.x] & 255u], 1u); barrier(); a[id.x] = tile[0][0];", false, 1,
     "LOGGED"},
    {"local_size_x = 64",
     "for (uint i = local.x; i < 256u; i += 64u) tile[0][i] = a[group.x + i]; barrier(); a[id.x] = tile[3][local.x];",
     false, 16, "SHUFFLED x1 planar]"},
    {"local_size_x = 8, local_size_y = 8", "barrier(); a[id.y * n + id.x] = c[id.y * n + min(id.x, n)];", false, 1,
     "TWO_ROWS or"},
    {"local_size_x = 64",
     "tile[0][local.x] = a[id.x]; barrier(); uint i = local.x, k = i ^ 2u; if (i < k) { uint x = tile[0][i], y = "
     "tile[0][k];"
     " if (x > y) { tile[0][i] = y; tile[0][k] = x; } } barrier(); a[id.x] = tile[0][i];",
     false, 2, "UMAX"},
    {"local_size_x = 64", "for (uint k = 0u; k < n; k++) a[id.x] += b[k].v[0];", true, 16, "COUNT m"},
    {"local_size_x = 64", "uint i = a[id.x], s = b[i].v[0]; if (s > n) a[id.x] = b[i].v[1];", true, 1, "PIECES x2"},
    {"local_size_x = 64", "c[id.x] = a[id.x / n * (n + 2u) + id.x % n];", true, 16, "DENSE x1"},
    {"local_size_x = 64", "atomicMax(a[b[id.x].v[0]], id.x);", true, 1, "LOGGED"},
    {"local_size_x = 64",
     "uint s = 0u; for (uint k = id.x; k != 1u; k = c[k]) { if (k % 3u == 0u) continue; s += c[k + n]; } a[id.x] = s;",
     true, 1, "[WHOLE]"},
    {"local_size_x = 64", "a[id.x] = uint(normalize(vec2(a[id.x], n)).x);", true, 16, "[not negative]"},
    {"local_size_x = 256", "tile[0][0] = 1u; barrier(); if (local.x < n) a[id.x] = tile[0][0];", false, 16,
     "[first threads]"},
    {"local_size_x = 256", "for (uint k = 0u; k < n; k++) atomicAdd(tile[0][0], a[id.x + 256u * k]);", false, 16,
     "LOOP  [once]"},
};

typedef struct trial {
    arena memory;
    const program_kernel *kernel;
    ir_lanes lanes;
    uint32_t least_run;
    text dump;
} trial;

static void find_least_run(ir_node *node, void *context)
{
    trial *t = context;
    if (ir_is_access(node) && !ir_is_unlikely(node))
        t->least_run = MIN(t->least_run, node->args[IR_INDEX]->facts.run);
}

static void analyse(void *context)
{
    trial *t = context;
    treadle_error error = {0};
    import_options options = {.bindings = ARENA_ARRAY(&t->memory, import_binding, t->kernel->binding_count)};
    ir_kernel *kernel = import_kernel(&t->memory, t->kernel, &options, &error);
    assert_clean(&error);
    t->lanes = ir_run_pipeline(kernel, &(ir_pipeline_options){.target = cpu_target_find("avx512")});
    ir_walk(kernel->body, find_least_run, t);
    ir_print(kernel, &t->dump);
}

static void indices_keep_their_pattern(void **state)
{
    (void)state;
    treadle_error error = {0};
    treadle_device *device = treadle_device_open("none", &error);
    for (const pattern *row = patterns; row < patterns + COUNT_OF(patterns); row++) {
        trial t = {.least_run = 16};
        const char *source =
            arena_format(&t.memory,
                         "#version 450\nlayout(%s) in; layout(binding = 0) buffer A { uint a[]; };\n"
                         "struct Block { uint v[8]; }; layout(binding = 1) readonly buffer B { Block b[]; };\n"
                         "layout(binding = 2) buffer C { uint c[]; };\n"
                         "uniform uint n; shared uint tile[16][16];\n"
                         "void main() { uvec3 id = gl_GlobalInvocationID, local = gl_LocalInvocationID,"
                         " group = gl_WorkGroupID; %s }\n",
                         row->size, row->body);
        treadle_shader *shader =
            treadle_shader_create(device, &(treadle_shader_desc){.path = "pattern.comp", .source = source}, &error);
        assert_clean(&error);
        t.kernel = shader->program.kernels.items[0];
        assert_true(arena_protect(&t.memory, analyse, &t));
        if (t.lanes.along_rows != row->along_rows || t.least_run != row->least_run)
            fail_msg("%s has runs of %u, %s", row->body, t.least_run, t.lanes.along_rows ? "along rows" : "in groups");
        if (!strstr(text_string(&t.dump), row->plan))
            fail_msg("%s is not planned as %s:\n%s", row->body, row->plan, text_string(&t.dump));
        text_release(&t.dump);
        arena_release(&t.memory);
    }
    treadle_device_destroy(device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(indices_keep_their_pattern)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
