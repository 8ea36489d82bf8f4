/* wave_sizes.c: finds results that depend on the wave size, by running a job at the default size beside each other
 * size that GPUs have. Both runs are serial, so that nothing else can tell them apart. */
#include <spirv/unified1/spirv.h>
#include <string.h>

#include "cli/session.h"

enum { USUAL_WAVE_SIZE = 32, SPIRV_HEADER_WORDS = 5 };

/* A sum over a wave rounds differently at each size, which is no bug. */
#define ROUNDING_TOLERANCE 1e-4

bool kernel_uses_waves(arena *memory, treadle_shader *shader, const treadle_kernel_info *kernel)
{
    treadle_error error = {0};
    size_t size_bytes = 0;
    const uint32_t *words = treadle_shader_export(shader, kernel_selector(memory, shader, kernel),
                                                  TREADLE_LANGUAGE_SPIRV, &size_bytes, &error);
    treadle_error_clear(&error);
    /* A module opens with its capabilities, two words each. */
    for (size_t i = SPIRV_HEADER_WORDS; words && i + 1 < size_bytes / 4; i += 2) {
        if ((words[i] & SpvOpCodeMask) != SpvOpCapability)
            break;
        if (words[i + 1] >= SpvCapabilityGroupNonUniform && words[i + 1] <= SpvCapabilityGroupNonUniformQuad)
            return true;
    }
    return false;
}

typedef struct dependence {
    const job *work;
    const job_verdict *first; /* that the job does not allow */
} dependence;

static void keep_first(void *context, const job_verdict *difference)
{
    dependence *found = context;
    if (!found->first && !job_allows(found->work, diagnostic_kind_name(KIND_WAVE_SIZE), difference->subject))
        found->first = difference;
}

static void report_dependence(const job_step_info *step, const job_verdict *difference, uint32_t size,
                              treadle_error *error)
{
    const treadle_location *where = step->kernel ? &step->kernel->location : &step->location;
    if (where->source_line && strstr(where->source_line, "treadle: allow wave-size"))
        return;
    diagnostic *finding = report_error(error, KIND_WAVE_SIZE, where, "the result of %s depends on the wave size: %s",
                                       step->description, difference->message);
    diagnostic_set_resource(finding, difference->subject);
    for (uint32_t i = 0; i < MIN(difference->mismatch_count, 3); i++) {
        const job_mismatch *mismatch = &difference->mismatches[i];
        diagnostic_note(finding, NULL, "%s is %s with %d lanes and %s with %u", mismatch->place, mismatch->wanted_text,
                        USUAL_WAVE_SIZE, mismatch->got_text, size);
    }
    diagnostic_help(finding, "waves have 4 to 128 lanes, so take the size from WaveGetLaneCount() or gl_SubgroupSize; "
                             "if the shader only ever runs at one size, give it with --wave-size");
}

/* Returns whether the runs came apart. */
static bool compare_wave_size(loaded_job *loaded, uint32_t size, treadle_error *error)
{
    treadle_device_desc usual = *job_device_desc(loaded->work);
    usual.serial = true;
    usual.trace = usual.check = false;
    usual.wave_size = USUAL_WAVE_SIZE;
    treadle_device_desc other = usual;
    other.wave_size = size;

    session pair[2] = {{.is_silent = true}, {.is_silent = true}};
    treadle_error outcome = {0};
    dependence found = {.work = loaded->work};
    session_open(&pair[0], loaded, &usual, &outcome);
    session_open(&pair[1], loaded, &other, &outcome);
    const job_step_info *step;
    do
        step = run_side_by_side(pair, ROUNDING_TOLERANCE, false, keep_first, &found, &outcome);
    while (step && !found.first);
    if (step)
        report_dependence(step, found.first, size, &outcome);
    session_close(&pair[1], &outcome);
    session_close(&pair[0], &outcome);
    merge_error(error, &outcome);
    return step != NULL;
}

void check_wave_sizes(loaded_job *loaded, treadle_error *error)
{
    static const uint32_t commonest_first[] = {64, 16, 8, 128, 4};
    for (size_t i = 0; i < COUNT_OF(commonest_first) && !failed(error); i++)
        if (compare_wave_size(loaded, commonest_first[i], error))
            return;
}
