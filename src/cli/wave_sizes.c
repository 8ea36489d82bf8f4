/* wave_sizes.c: checks a job at each other wave size that GPUs have, and finds results that depend on the size by
 * running it beside the default one. Both runs are serial, so that nothing else can tell them apart. */
#include <spirv/unified1/spirv.h>
#include <string.h>

#include "cli/session.h"

enum { USUAL_WAVE_SIZE = 32, SPIRV_HEADER_WORDS = 5 };

/* A sum over a wave rounds differently at each size, which is no bug. */
#define ROUNDING_TOLERANCE 1e-4

static bool has_word(const uint32_t *words, size_t count, uint32_t wanted)
{
    for (size_t i = 0; i < count; i++) {
        if (words[i] == wanted)
            return true;
    }
    return false;
}

static bool is_wave_capability(uint32_t capability)
{
    return (capability >= SpvCapabilityGroupNonUniform && capability <= SpvCapabilityGroupNonUniformQuad) ||
           capability == SpvCapabilitySubgroupBallotKHR || capability == SpvCapabilitySubgroupVoteKHR;
}

/* A barrier for a wave needs no capability. */
static bool is_wave_scope(const uint32_t *words, size_t count, uint32_t id)
{
    for (size_t i = SPIRV_HEADER_WORDS; i < count; i += words[i] >> SpvWordCountShift) {
        if ((words[i] & SpvOpCodeMask) == SpvOpConstant && words[i + 2] == id)
            return words[i + 3] == SpvScopeSubgroup;
    }
    return false;
}

static bool comment_allows(const treadle_location *where)
{
    return where->source_line && strstr(where->source_line, "treadle: allow wave-size");
}

wave_use kernel_wave_use(arena *memory, treadle_shader *shader, const treadle_kernel_info *kernel)
{
    if (comment_allows(&kernel->location))
        return WAVES_UNUSED;
    treadle_error error = {0};
    size_t size_bytes = 0;
    const uint32_t *words = treadle_shader_export(shader, kernel_selector(memory, shader, kernel),
                                                  TREADLE_LANGUAGE_SPIRV, &size_bytes, &error);
    treadle_error_clear(&error);
    wave_use use = WAVES_UNUSED;
    for (size_t i = SPIRV_HEADER_WORDS, count = size_bytes / 4, next; words && i < count; i = next) {
        uint32_t opcode = words[i] & SpvOpCodeMask;
        next = i + (words[i] >> SpvWordCountShift);
        if ((opcode == SpvOpCapability && is_wave_capability(words[i + 1])) ||
            (opcode == SpvOpControlBarrier && is_wave_scope(words, i, words[i + 1])))
            use = WAVES_USED;
        if (use == WAVES_USED && opcode >= SpvOpAtomicExchange && opcode <= SpvOpAtomicXor &&
            has_word(words + next, count - next, words[i + 2]))
            return WAVES_TAKE_TURNS;
    }
    return use;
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

static void report_dependence(const job_step_info *step, const job_verdict *difference, uint32_t size, wave_use use,
                              treadle_error *error)
{
    const treadle_location *where = step->kernel ? &step->kernel->location : &step->location;
    if (comment_allows(where))
        return;
    diagnostic *finding =
        use == WAVES_TAKE_TURNS
            ? report_warning(error, KIND_WAVE_SIZE, where,
                             "the result of %s depends on the wave size, or on the order of its atomics: %s",
                             step->description, difference->message)
            : report_error(error, KIND_WAVE_SIZE, where, "the result of %s depends on the wave size: %s",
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
static bool compare_wave_size(loaded_job *loaded, uint32_t size, wave_use use, treadle_error *error)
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
    const side_by_side how = {.tolerance = ROUNDING_TOLERANCE, .any_order = use == WAVES_TAKE_TURNS};
    const job_step_info *step;
    do
        step = run_side_by_side(pair, how, keep_first, &found, &outcome);
    while (step && !found.first);
    if (step)
        report_dependence(step, found.first, size, use, &outcome);
    session_close(&pair[1], &outcome);
    session_close(&pair[0], &outcome);
    merge_error(error, &outcome);
    return step != NULL;
}

/* Adds the findings that only this size gives. */
static void check_at_size(loaded_job *loaded, uint32_t size, treadle_error *error)
{
    treadle_device_desc desc = *job_device_desc(loaded->work);
    desc.trace = false;
    desc.wave_size = size;
    session only = {.is_silent = true};
    treadle_error outcome = {0};
    session_open(&only, loaded, &desc, &outcome);
    for (const job_step_info *step; (step = session_next(&only, &outcome)) != NULL;) {
        if (step->kind != JOB_STEP_SAVE && step->kind != JOB_STEP_EXPECT && step->kind != JOB_STEP_DRAW)
            session_execute(&only, step, &outcome);
    }
    session_close(&only, &outcome);

    for (size_t i = 0; i < treadle_report_count(outcome.report); i++) {
        diagnostic *added = merge_diagnostic(error, treadle_report_get(outcome.report, i));
        diagnostic_note(added, NULL, "this is with waves of %u lanes; --wave-size checks just one size", size);
    }
    error->status = outcome.status;
    treadle_error_clear(&outcome);
}

static bool has_error(const treadle_error *error)
{
    return failed(error) || count_diagnostics(error->report, TREADLE_SEVERITY_ERROR) > 0;
}

void check_wave_sizes(loaded_job *loaded, wave_use use, treadle_error *error)
{
    static const uint32_t commonest_first[] = {64, 16, 8, 128, 4};
    if (job_allows(loaded->work, diagnostic_kind_name(KIND_WAVE_SIZE), NULL))
        return;
    bool have_parted = false;
    for (size_t i = 0; i < COUNT_OF(commonest_first) && !has_error(error); i++) {
        check_at_size(loaded, commonest_first[i], error);
        if (!has_error(error) && !have_parted)
            have_parted = compare_wave_size(loaded, commonest_first[i], use, error);
    }
}
