/* variants.c: finds a kernel's code for what is bound to it: in memory, then in the cache, and else by compiling. */
#include <string.h>

#include "cpu/cache.h"
#include "cpu/cpu.h"
#include "runtime/coverage.h"

enum { MAX_VARIANTS = 32, COMPILE_LIMIT_MIB = 1536 };
/* A draft runs so many times its most threads in all, and each such share lasts at most so many dispatches. */
enum { DRAFT_SHARES = 3, DRAFT_DISPATCHES = 256 };

typedef struct request {
    treadle_device *device;
    cpu_device *cpu;
    const device_stage *stage;
    cpu_variant *variant;
    arena *memory; /* for the IR: the variant's own where observers will read it later */
    uint32_t dump_count;
    treadle_error *error;
    const ir_kernel *timed;
    uint32_t draft_threads; /* as in ir_pipeline_options */
} request;

/* An array that is still empty is taken to hold its declared format. */
static void collect_states(void *context)
{
    const request *r = context;
    const program_kernel *kernel = r->stage->kernel;
    arena *memory = &r->variant->memory;
    ARRAY(import_binding) all = {0};
    for (uint32_t i = 0; i < kernel->binding_count; i++)
        ARRAY_PUSH(memory, all,
                   kernel->bindings[i].resource->is_array ? (import_binding){0} : cpu_binding_state(r->stage, i));
    for (uint32_t i = 0; i < kernel->binding_count; i++) {
        const device_binding *array = &r->stage->bindings[i];
        if (!kernel->bindings[i].resource->is_array)
            continue;
        all.items[i].first_state = all.count;
        const device_binding declared = {.format = kernel->bindings[i].resource->format};
        for (uint32_t k = 0; k < MAX(array->element_count, 1); k++) {
            import_binding state =
                cpu_element_state(&kernel->bindings[i], array->element_count ? &array->elements[k] : &declared);
            if (cpu_find_state(all.items, i, &state))
                continue;
            ARRAY_PUSH(memory, all, state);
            all.items[i].state_count++;
        }
    }
    r->variant->bindings = all.items;
    r->variant->state_count = all.count;
    r->variant->versions = ARENA_ARRAY(memory, uint64_t, kernel->binding_count + 1);
}

/* Rows much shorter than a batch would leave most lanes idle, where a group might fill them. */
static bool should_keep_groups(const treadle_device *device, const program_kernel *kernel, const uint32_t *group_count)
{
    const uint32_t *size = kernel->info.group_size;
    uint32_t lane_count = ((const cpu_device *)device->state)->target->lane_count;
    return device->desc.serial || device->desc.shuffle ||
           (group_count && group_count[0] * size[0] <= lane_count / 2 && size[1] * size[2] > 1);
}

static import_options options_for(const request *r)
{
    const program_kernel *kernel = r->stage->kernel;
    const treadle_device_desc *desc = &r->device->desc;
    return (import_options){
        .bindings = r->variant->bindings,
        .wave_size = r->variant->purpose.trial_wave_size && !kernel->wave_size ? r->variant->purpose.trial_wave_size
                                                                               : cpu_wave_size(r->device, kernel),
        .is_checked = observers_want(desc, kernel) || r->variant->purpose.is_recorded,
        .marks_variables = r->variant->purpose.is_recorded,
        .marks_lines = r->variant->purpose.is_recorded || desc->trace,
        .hazards = check_hazards(desc, kernel, r->variant->purpose.trial_wave_size),
        .is_low_precision = desc->low_precision,
        .counted = r->variant->covered ? r->variant->covered->graph : NULL,
    };
}

/* The build's id stands for treadle's own compiler. LLVM's version and the choice of gather change no result. */
static cache_key key_for(const request *r, const import_options *options)
{
    const program_kernel *kernel = r->stage->kernel;
    cache_key key = {0};
    size_t id_bytes = 0;
    const void *id = os_build_id(&id_bytes);
    cache_key_add(&key, id, id_bytes);
    cache_key_add(&key, TREADLE_VERSION, sizeof TREADLE_VERSION);
    const uint32_t choices[] = {r->cpu->target->isa,          options->wave_size,
                                r->variant->keeps_groups,     kernel->program->desc.language,
                                options->is_low_precision,    r->device->desc.shuffle,
                                r->device->desc.shuffle_seed, options->counted != NULL};
    cache_key_add(&key, choices, sizeof choices);
    cache_key_add(&key, kernel->words, kernel->word_count * sizeof(uint32_t));
    cache_key_add(&key, kernel->entry_name, strlen(kernel->entry_name));
    cache_key_add(&key, kernel->first_group, sizeof kernel->first_group);
    cache_key_add(&key, &kernel->most_groups, sizeof kernel->most_groups);
    cache_key_add(&key, kernel->info.group_size, sizeof kernel->info.group_size);
    cache_key_add(&key, options->bindings, r->variant->state_count * sizeof(import_binding));
    for (const program_binding *binding = kernel->bindings; binding < kernel->bindings + kernel->binding_count;
         binding++) {
        const treadle_resource_info *resource = binding->resource;
        const uint32_t facts[] = {binding->role,
                                  binding->set,
                                  binding->binding,
                                  resource->kind,
                                  resource->stride_bytes,
                                  resource->header_bytes,
                                  resource->dimension,
                                  resource->is_multisampled,
                                  import_find_family(kernel, binding)};
        cache_key_add(&key, facts, sizeof facts);
    }
    return key;
}

static void dump(request *r, const char *name, const void *data, size_t size_bytes)
{
    const char *path = arena_format(r->memory, "%s/%s.%02u.%s", r->cpu->dump_folder, r->stage->kernel->info.name,
                                    r->dump_count++, name);
    os_output output;
    if (os_output_open(&output, path, r->error)) {
        fwrite(data, 1, size_bytes, output.stream);
        os_output_close(&output, r->error);
    }
}

static void dump_pass(void *context, ir_kernel *kernel, const char *pass)
{
    request *r = context;
    const char *fault = ir_verify(kernel), *name = arena_format(r->memory, "%s.ir", pass);
    if (fault)
        report_error(r->error, KIND_DEVICE, NULL, "the IR is malformed after the pass '%s': %s", pass, fault);
    text printed = {0};
    ir_print(kernel, &printed);
    const char *kept = arena_string(r->memory, text_string(&printed));
    text_release(&printed);
    dump(r, name, kept, strlen(kept));
}

static bool compile(request *r, const import_options *options, cpu_image *image)
{
    cpu_device *cpu = r->cpu;
    ir_kernel *kernel = import_kernel(r->memory, r->stage->kernel, options, r->error);
    if (!kernel)
        return false;
    const treadle_device_desc *desc = &r->device->desc;
    screen_needs needs = SCREEN_FIXED_LANES;
    if (r->variant->purpose.screen)
        r->variant->observed = screen_instrument(kernel, r->stage->kernel, desc, r->variant->purpose.screen, &needs);
    else if (options->is_checked)
        r->variant->observed = observers_instrument(kernel, r->stage->kernel, desc, options->marks_variables);
    if (needs == SCREEN_NO_CODE)
        return false;
    kernel->notes_lines = desc->time_lines;
    r->timed = kernel;
    kernel->shuffles_batches = desc->shuffle;
    kernel->shuffle_seed = desc->shuffle_seed;
    bool has_fixed_lanes = desc->shuffle || (options->is_checked && needs == SCREEN_FIXED_LANES);
    cpu_code_options code_options = {.target = cpu->target,
                                     .keeps_groups = r->variant->keeps_groups || has_fixed_lanes,
                                     .gathered_words = cpu_gathered_words(cpu->target),
                                     .draft_threads = r->draft_threads,
                                     .watch = cpu->dump_folder ? dump_pass : NULL,
                                     .watch_context = r,
                                     .is_observed = has_fixed_lanes};
    if (!cpu_code_compile(kernel, &code_options, image, r->error))
        return false;
    if (cpu->dump_folder)
        dump(r, "o", (const char *)image->plan + cpu_plan_bytes(image->plan),
             image->size_bytes - cpu_plan_bytes(image->plan));
    return true;
}

static void find_code(void *context)
{
    request *r = context;
    import_options options = options_for(r);
    /* Observers' sites point into the IR, which the cache does not keep. */
    const char *folder =
        options.is_checked || r->device->desc.time_lines || r->cpu->dump_folder ? NULL : r->cpu->cache_folder;
    cache_key key = folder ? key_for(r, &options) : (cache_key){0};
    cpu_image image = {0};
    cache_key draft_key = key;
    cache_key_add(&draft_key, "draft", sizeof "draft");
    image.plan = folder ? cache_read(r->memory, folder, key, &image.size_bytes) : NULL;
    if (!image.plan && folder && r->draft_threads) {
        image.plan = cache_read(r->memory, folder, draft_key, &image.size_bytes);
        image.plan = image.plan && image.plan->draft_threads >= r->draft_threads ? image.plan : NULL;
    }
    if (!image.plan) {
        if (!compile(r, &options, &image))
            return;
        if (folder)
            cache_write(r->memory, folder, image.plan->draft_threads ? draft_key : key, image.plan, image.size_bytes,
                        CACHE_LIMIT_BYTES);
    }
    cpu_code_load(image, &r->variant->code, r->error);
}

static cpu_variant *create_variant(treadle_device *device, const device_stage *stage, bool keeps_groups,
                                   uint32_t draft_threads, cpu_purpose purpose, treadle_error *error)
{
    const program_kernel *kernel = stage->kernel;
    cpu_variant *variant = heap_allocate(1, sizeof *variant, error);
    if (!variant ||
        !arena_attempt(&variant->memory, collect_states, &(request){.stage = stage, .variant = variant}, error) ||
        (device->desc.coverage && !(variant->covered = coverage_find_kernel(device->desc.coverage, kernel, error)))) {
        cpu_release_variants(device, variant);
        return NULL;
    }
    variant->keeps_groups = keeps_groups;
    variant->purpose = purpose;
    arena passing = {0};
    bool keeps_ir = purpose.is_recorded || observers_want(&device->desc, kernel);
    request r = {device, device->state, stage, variant,      keeps_ir ? &variant->memory : &passing,
                 0,      error,         NULL,  draft_threads};
    r.memory->limit_bytes = (size_t)COMPILE_LIMIT_MIB << 20;
    if (!arena_protect(r.memory, find_code, &r))
        report_error(error, KIND_TOO_LARGE, &kernel->info.location,
                     "compiling '%s' needs more memory than there is, or than the limit of %d MiB", kernel->info.name,
                     COMPILE_LIMIT_MIB);
    if (!failed(error) && (variant->covered || device->desc.time_lines) &&
        !cpu_notes_prepare(r.cpu, variant, kernel->program, r.timed))
        report_out_of_memory(error);
    arena_release(&passing);
    if (!failed(error) && variant->code.plan &&
        !(variant->memories = ARENA_ARRAY(&variant->memory, cpu_memory, variant->code.plan->memory_count + 1)))
        report_out_of_memory(error);
    if (!failed(error))
        return variant;
    cpu_release_variants(device, variant);
    return NULL;
}

static bool is_draft(const cpu_variant *variant)
{
    return variant->code.plan && variant->code.plan->draft_threads;
}

/* 0 where no draft will do: a kernel that has had its full code, which stays in front, never goes back. */
static uint32_t count_draft_threads(const treadle_device *device, const device_stage *stage,
                                    const uint32_t *group_count, cpu_purpose purpose)
{
    const cpu_device *cpu = device->state;
    const cpu_variant *latest = *stage->compiled;
    if ((latest && !is_draft(latest)) || !group_count || !cpu->makes_drafts || cpu->dump_folder ||
        purpose.is_recorded || device->desc.time_lines || observers_want(&device->desc, stage->kernel))
        return 0;
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < 3; axis++)
        count = MIN(count * group_count[axis] * stage->kernel->info.group_size[axis], UINT32_MAX);
    return (uint32_t)count;
}

/* A draft serves until it has taken about as long as it saved. */
static bool spend_draft(cpu_variant *draft, uint32_t thread_count)
{
    uint32_t most = draft->code.plan->draft_threads;
    draft->drafted_threads += MAX(thread_count, most / DRAFT_DISPATCHES + 1);
    return thread_count && thread_count <= most && draft->drafted_threads <= DRAFT_SHARES * (uint64_t)most;
}

cpu_variant *cpu_find_variant(treadle_device *device, const device_stage *stage, const uint32_t *group_count,
                              cpu_purpose purpose, treadle_error *error)
{
    if (stage->kernel->program->is_bundle)
        return cpu_find_bundled(device, stage, error);
    bool keeps_groups = should_keep_groups(device, stage->kernel, group_count);
    uint32_t count = 0, draft_threads = count_draft_threads(device, stage, group_count, purpose);
    for (cpu_variant *variant = *stage->compiled, *before = NULL; variant; before = variant, variant = variant->next) {
        if (variant->purpose.trial_wave_size == purpose.trial_wave_size && variant->purpose.screen == purpose.screen &&
            variant->purpose.is_recorded == purpose.is_recorded && cpu_variant_suits(variant, stage, keeps_groups)) {
            if (is_draft(variant) && !spend_draft(variant, draft_threads)) {
                draft_threads = 0;
                continue;
            }
            /* It goes to the front, where the checker's later runs of this dispatch cannot push it out. */
            if (before) {
                before->next = variant->next;
                variant->next = *stage->compiled;
                *stage->compiled = variant;
            }
            return variant;
        }
        if (++count == MAX_VARIANTS) {
            cpu_release_variants(device, variant->next);
            variant->next = NULL;
        }
    }
    uint64_t start_ns = os_time_ns();
    cpu_variant *variant = create_variant(device, stage, keeps_groups, draft_threads, purpose, error);
    device->statistics.compile_ms += (double)(os_time_ns() - start_ns) / 1e6;
    if (variant) {
        variant->next = *stage->compiled;
        *stage->compiled = variant;
    }
    return variant;
}
