/* Takes each barrier out of a correct shader in turn, and makes each atomic a plain operation. The checker must call
 * just those mutants racy that the oracle does. $TREADLE_SEEDS says how many random shaders to try. */

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/os.h"
#include "base/os_private.h"
#include "job/job.h"
#include "support/outcome.h"
#include "support/race_oracle.h"
#include "support/random_program.h"
#include "support/system.h"

#define MUTATION_SITE "[A-Za-z]*[Bb]arrier[A-Za-z]*\\(\\)|InterlockedAdd"
#define PLAIN_ADD                                                                                                      \
    "void PlainAdd(inout uint to, uint x) { to += x; } "                                                               \
    "void PlainAdd(inout uint to, uint x, out uint old) { old = to; to += x; } "

typedef struct subject {
    const char *path, *kernel;
    uint32_t groups[3];
    const char *values[6];
    const char *size, *smaller_size; /* text to replace, where the interpreter would take too long */
    bool has_fixed_addresses; /* so a race changes nothing that another depends on, and the two must agree in detail */
} subject;

typedef struct score {
    uint32_t racy, harmless;
} score;

static treadle_device *run(const subject *shader, const char *path, race_oracle *oracle)
{
    treadle_error error = {0};
    bool is_glsl = strcmp(os_path_extension(shader->path), ".comp") == 0;
    job_options options = {.device.check = !oracle, .kernel = shader->kernel, .values = shader->values};
    options.language = is_glsl ? TREADLE_LANGUAGE_GLSL : TREADLE_LANGUAGE_HLSL;
    memcpy(options.groups, shader->groups, sizeof options.groups);
    job *work = job_load(path, &options, &error);
    treadle_device *device = treadle_device_create(job_device_desc(work), &error);
    if (device && oracle)
        race_oracle_attach(oracle, device);
    job_run *running = job_start(work, device, &error);
    while (job_next(running, &error))
        job_execute(running, &error);
    assert_clean(&error);
    job_run_destroy(running);
    job_destroy(work);
    return device;
}

/* The oracle runs groups in ascending order only. */
static bool is_race(const treadle_diagnostic *finding)
{
    return strstr(finding->kind, "race") && !strstr(finding->message, "the last group first");
}

static bool agrees(const race_oracle *oracle, const treadle_report *findings, bool in_detail)
{
    bool has_race = false;
    for (size_t i = 0; i < treadle_report_count(findings); i++) {
        const treadle_diagnostic *found = treadle_report_get(findings, i);
        has_race |= is_race(found);
        if (in_detail && is_race(found) &&
            !race_oracle_has(oracle, found->resource, found->location.line, found->notes[0]->location.line))
            return false;
    }
    for (uint32_t race = 0; in_detail && race < oracle->races.count; race++) {
        bool is_found = false;
        for (size_t i = 0; i < treadle_report_count(findings); i++) {
            const treadle_diagnostic *found = treadle_report_get(findings, i);
            is_found |= is_race(found) && strcmp(found->resource, oracle->races.items[race].variable) == 0;
        }
        if (!is_found)
            return false;
    }
    return has_race == (oracle->races.count > 0);
}

static bool is_racy(const subject *shader, const char *source)
{
    arena memory = {0};
    char *folder = scratch_folder_create(&memory), *path = os_path_join(&memory, folder, "mutant");
    FILE *file = os_file_create(path, NULL);
    assert_non_null(file);
    fputs(source, file);
    fclose(file);

    race_oracle oracle = {0};
    treadle_device_destroy(run(shader, path, &oracle));
    treadle_device *device = run(shader, path, NULL);
    scratch_folder_remove(folder);
    arena_release(&memory);
    treadle_report *findings = treadle_device_findings(device);
    if (!agrees(&oracle, findings, shader->has_fixed_addresses)) {
        for (const oracle_race *race = oracle.races.items; race < oracle.races.items + oracle.races.count; race++)
            fprintf(stderr, "the oracle finds a race on %s, lines %u and %u\n", race->variable, race->lines[0],
                    race->lines[1]);
        fprintf(stderr, "%s\n%s", source, treadle_report_format(findings, TREADLE_REPORT_TEXT));
        fail_msg("the checker and the oracle disagree on this form of %s", shader->path);
    }
    treadle_device_destroy(device);
    arena_release(&oracle.memory);
    return oracle.races.count > 0;
}

static void try_mutants(const subject *shader, const char *source, score *total)
{
    assert_false(is_racy(shader, source));
    regex_t pattern;
    assert_int_equal(regcomp(&pattern, MUTATION_SITE, REG_EXTENDED), 0);
    regmatch_t site;
    for (const char *at = source; regexec(&pattern, at, 1, &site, 0) == 0; at += site.rm_eo) {
        bool is_atomic = at[site.rm_so] == 'I';
        text mutant = {0};
        text_format(&mutant, "%s%.*s%s%s", is_atomic ? PLAIN_ADD : "", (int)(at - source + site.rm_so), source,
                    is_atomic ? "PlainAdd" : "", at + site.rm_eo);
        ++*(is_racy(shader, text_string(&mutant)) ? &total->racy : &total->harmless);
        text_release(&mutant);
    }
    regfree(&pattern);
}

static void test_examples_and_benchmarks(void **state)
{
    (void)state;
    static const subject subjects[] = {
        {"bench/everyday/bitonic.hlsl", .groups = {1}, {"Keys=random:512", "Sorted=zeros:512"}},
        {"bench/everyday/blur.hlsl", .groups = {2}, {"Src=random:1280x20", "Dst=zeros:32x16"}},
        {"bench/everyday/histogram.hlsl", .groups = {2}, {"Pixels=random:8192", "Bins=zeros:256"}},
        {"bench/everyday/matmul.hlsl",
         .groups = {1},
         {"A=random:1024", "B=random:1024", "C=zeros:512"},
         "N 384",
         "N  32"},
        {"bench/everyday/nbody.hlsl",
         .groups = {1},
         {"Bodies=random:512", "Accel=zeros:256"},
         "COUNT 4096",
         "COUNT  512"},
        {"bench/everyday/reduce.hlsl", .groups = {2}, {"Values=random:1024", "Sums=zeros:2"}},
        {"bench/varied/cull.hlsl", .groups = {2}, {"Instances=random:128", "Visible=zeros:128", "Counter=zeros:1"}},
        {"bench/varied/fft.hlsl", .groups = {1}, {"Signal=random:512", "Spectrum=zeros:512"}},
        {"bench/varied/scan.hlsl", .groups = {1}, {"Values=random:512", "Sums=zeros:512"}},
        {"bench/varied/split.hlsl", .groups = {1}, {"Keys=random:256", "Sorted=zeros:256"}},
        {"bench/varied/transpose.hlsl", .groups = {1}, {"Source=random:32768", "Transposed=zeros:32768"}},
        {"examples/reduction/mosaic.comp", .groups = {2}, {"Source=random:16x8", "Mosaic=zeros:16x8"}},
        {"examples/sort/sort.hlsl", "SortBlocks", .groups = {2}, {"Keys=random:512"}},
    };
    score total = {0};
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        arena memory = {0};
        treadle_error error = {0};
        size_t size_bytes;
        char *source =
            os_file_read(&memory, os_path_join(&memory, "..", subjects[i].path), 1 << 20, &size_bytes, &error);
        assert_clean(&error);
        if (subjects[i].size)
            memcpy(strstr(source, subjects[i].size), subjects[i].smaller_size, strlen(subjects[i].size));
        try_mutants(&subjects[i], source, &total);
        arena_release(&memory);
    }
    print_message("%u racy mutants, %u harmless\n", total.racy, total.harmless);
    assert_true(total.racy >= COUNT_OF(subjects) && total.harmless > 0);
}

/* ---- Random shaders: between two barriers, each array is used in one way that cannot race ----------------------- */

typedef enum usage { READ_ANY, OWN_ELEMENT, ADD_ANYWHERE, STORE_ALIKE, USAGES } usage;

typedef struct array_use {
    const char *opening; /* up to the index within the group's part */
    bool is_shared;
    usage how;
    uint32_t shift; /* of the element that each thread owns */
} array_use;

typedef struct writer {
    text out;
    uint64_t random;
    array_use arrays[3];
} writer;

static uint32_t below(writer *w, uint32_t limit)
{
    return random_next(&w->random) % limit;
}

static void write_access(writer *w)
{
    const array_use *array = &w->arrays[below(w, COUNT_OF(w->arrays))];
    uint32_t scale = array->how == OWN_ELEMENT ? 1 : below(w, 4),
             shift = array->how == OWN_ELEMENT ? array->shift : below(w, 5);
    char element[64];
    snprintf(element, sizeof element, "%s(t * %u + %u) %% N]", array->opening, scale, shift);
    if (below(w, 3) == 0) {
        uint32_t period = 2 + below(w, 6);
        text_format(&w->out, "if (t %% %u %s 1) ", period, below(w, 2) ? "==" : ">");
    }
    if (array->how == ADD_ANYWHERE)
        text_format(&w->out, "InterlockedAdd(%s, t + 1);\n", element);
    else if (array->how == STORE_ALIKE)
        text_format(&w->out, "%s = %u;\n", element, array->shift);
    else if (array->how == READ_ANY || below(w, 3) == 0)
        text_format(&w->out, "sum += %s;\n", element);
    else
        text_format(&w->out, "%s = id * 1000 + %u;\n", element, below(w, 1000));
}

static void write_interval(writer *w, bool orders_all)
{
    static const struct {
        const char *code;
        bool orders_shared, orders_device;
    } barriers[] = {
        {"AllMemoryBarrierWithGroupSync();", true, true},
        {"DeviceMemoryBarrier(); GroupMemoryBarrierWithGroupSync();", true, true},
        {"GroupMemoryBarrierWithGroupSync();", true, false},
        {"DeviceMemoryBarrierWithGroupSync();", false, true},
    };
    for (uint32_t count = 1 + below(w, 4); count > 0; count--)
        write_access(w);
    uint32_t choice = below(w, orders_all ? 2 : COUNT_OF(barriers));
    text_format(&w->out, "%s\n", barriers[choice].code);
    for (array_use *array = w->arrays; array < w->arrays + COUNT_OF(w->arrays); array++) {
        if (array->is_shared ? barriers[choice].orders_shared : barriers[choice].orders_device) {
            array->how = (usage)below(w, USAGES);
            array->shift = below(w, 3);
        }
    }
}

/* The last of the three groups reads what the others left. */
static void write_hand_over(writer *w)
{
    text_format(&w->out, "if (t == %u) InterlockedAdd(Done[0], 1, ticket);\n", below(w, 3));
    text_format(&w->out,
                "GroupMemoryBarrierWithGroupSync();\nif (group == 2) {\nsum += ticket;\nDeviceMemoryBarrier();\n");
    text_format(&w->out, "sum += Data[(t * %u) %% (3 * N)];\n}\n", 1 + below(w, 3));
}

static void write_shader(writer *w)
{
    static const uint32_t sizes[] = {3, 8, 20, 37};
    text_format(&w->out,
                "static const uint N = %u;\n"
                "globallycoherent RWStructuredBuffer<uint> Data, Done, Sums;\n"
                "groupshared uint a[N], b[N], ticket;\n"
                "[numthreads(N, 1, 1)]\n"
                "void main(uint id : SV_DispatchThreadID, uint group : SV_GroupID, uint t : SV_GroupIndex) {\n"
                "uint sum = 0;\n",
                sizes[below(w, COUNT_OF(sizes))]);
    write_interval(w, false);
    bool has_loop = below(w, 2);
    write_interval(w, has_loop);
    text_format(&w->out, has_loop ? "for (uint i = 0; i < 2 + group; i++) {\n" : "{\n");
    write_interval(w, false);
    write_interval(w, true);
    text_format(&w->out, "}\n");
    if (below(w, 2))
        write_hand_over(w);
    text_format(&w->out, "Sums[id] = sum;\n}\n");
}

static void test_random_shaders(void **state)
{
    (void)state;
    static const subject shader = {"random.hlsl",
                                   .groups = {3},
                                   {"Data=zeros:111", "Done=zeros:1", "Sums=zeros:111"},
                                   .has_fixed_addresses = true};
    const char *wanted = getenv("TREADLE_SEEDS");
    uint64_t seed_count = wanted ? strtoull(wanted, NULL, 10) : 5;
    score total = {0};
    for (uint64_t seed = 1; seed <= seed_count; seed++) {
        writer w = {.random = seed};
        w.arrays[0] = (array_use){"a[", true, OWN_ELEMENT, 0};
        w.arrays[1] = (array_use){"b[", true, STORE_ALIKE, 0};
        w.arrays[2] = (array_use){"Data[group * N + ", false, OWN_ELEMENT, 1};
        write_shader(&w);
        try_mutants(&shader, text_string(&w.out), &total);
        text_release(&w.out);
    }
    print_message("%u racy mutants, %u harmless\n", total.racy, total.harmless);
    assert_true(total.racy >= seed_count && total.harmless >= seed_count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_examples_and_benchmarks),
                                       cmocka_unit_test(test_random_shaders)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
