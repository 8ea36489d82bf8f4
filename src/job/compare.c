/* compare.c: compares two blocks scalar by scalar, for `expect` and for two runs side by side. */
#include "job/compare.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

job_verdict *verdict_keep(job_run *run, const job_verdict *verdict)
{
    job_verdict *kept = arena_copy(&run->memory, verdict, sizeof *verdict);
    const char **texts[] = {&kept->subject, &kept->message, &kept->updated_file, &kept->picture_file};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_string(&run->memory, *texts[i]);
    for (job_mismatch *each = kept->mismatches; each < kept->mismatches + kept->mismatch_count; each++) {
        const char **parts[] = {&each->field, &each->place, &each->wanted_text, &each->got_text};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            *parts[i] = arena_string(&run->memory, *parts[i]);
    }
    return kept;
}

static const char *element_text(const comparison *self, size_t element)
{
    arena *memory = &self->run->scratch;
    const uint32_t *size = self->got.size;
    if (!size[0] || dimension_axis_count(self->got.layout.dimension) == 1)
        return arena_format(memory, "[%zu]", element);
    if (dimension_axis_count(self->got.layout.dimension) == 2)
        return arena_format(memory, "[%zu,%zu]", element % size[0], element / size[0]);
    return arena_format(memory, "[%zu,%zu,%zu]", element % size[0], element / size[0] % size[1],
                        element / size[0] / size[1]);
}

void comparison_add_mismatch(comparison *self, size_t scalar, treadle_value wanted, const char *rule, treadle_value got)
{
    job_verdict *verdict = self->verdict;
    const data_layout *layout = &self->got.layout;
    verdict->passed = false;
    verdict->difference_count++;
    if (verdict->mismatch_count == JOB_MISMATCH_LIMIT)
        return;
    bool has_element = scalar >= layout->header_column_count && !self->is_scalar;
    size_t element =
        has_element ? self->first_element + (scalar - layout->header_column_count) / layout->column_count : 0;
    const data_column *column = data_block_scalar(&self->got, scalar).column;
    arena *memory = &self->run->scratch;
    verdict->mismatches[verdict->mismatch_count++] = (job_mismatch){
        .element = element,
        .field = arena_string(memory, column->name),
        .place = arena_format(memory, "%s%s%s%s", self->name, has_element ? element_text(self, element) : "",
                              column->name[0] && column->name[0] != '[' ? "." : "", column->name),
        .wanted = value_to_double(wanted),
        .got = value_to_double(got),
        .wanted_text = rule ? rule : data_column_spell(memory, column, wanted),
        .got_text = data_column_spell(memory, column, got)};
}

bool comparison_is_close(const comparison *self, const data_column *column, treadle_value wanted, treadle_value got)
{
    double distance = number_distance(wanted, got), size = fabs(value_to_double(wanted));
    double scale = self->integers_are_absolute && data_column_is_integer(column) ? 1 : fmax(size, 1);
    if (distance == 0 || (isfinite(size) && distance <= self->tolerance * scale))
        return true;
    /* A narrow type cannot do better than the nearest value that it holds. */
    if (column->bits >= 32 || data_column_is_integer(column) || !data_column_holds(column, wanted))
        return false;
    if (!data_column_is_narrow(column))
        return value_compare(treadle_value_convert(wanted, column->scalar), got) == 0;
    uint8_t texel[8] = {0};
    data_store(&self->got.layout, column, texel, wanted);
    return value_compare(data_load(&self->got.layout, column, texel), got) == 0;
}

/* A word of a raw buffer is whatever the expected number is spelled as. */
static const data_column *reinterpret_word(const comparison *self, size_t scalar, const data_column *column,
                                           data_column *as_spelled)
{
    if (column->type != DATA_WORD || !self->spellings)
        return column;
    treadle_value spelled = job_number_at(self->spellings, (uint32_t)scalar, false);
    *as_spelled = data_column_of(column->name,
                                 scalar_is_real(spelled.type)   ? TREADLE_SCALAR_FLOAT
                                 : value_to_double(spelled) < 0 ? TREADLE_SCALAR_INT
                                                                : TREADLE_SCALAR_UINT,
                                 column->offset_bytes);
    return as_spelled;
}

static void compare_scalar(comparison *self, size_t wanted_scalar, data_cursor wanted_at, size_t got_scalar,
                           data_cursor got_at)
{
    data_column spelled[2];
    const data_column *column = reinterpret_word(self, wanted_scalar, got_at.column, &spelled[0]);
    treadle_value wanted = data_load(
        &self->wanted.layout, reinterpret_word(self, wanted_scalar, wanted_at.column, &spelled[1]), wanted_at.element);
    treadle_value got = data_load(&self->got.layout, column, got_at.element);
    double difference = number_distance(wanted, got);
    self->squared_sum += difference * difference;
    if (comparison_is_close(self, column, wanted, got))
        return;
    self->verdict->largest_difference = fmax(self->verdict->largest_difference, difference);
    comparison_add_mismatch(self, got_scalar, wanted, NULL, got);
}

static bool is_identical(const comparison *self)
{
    const data_layout *wanted = &self->wanted.layout, *got = &self->got.layout;
    for (uint32_t i = 0; i < got->column_count; i++)
        if (wanted->columns[i].type != got->columns[i].type || wanted->columns[i].bits != got->columns[i].bits ||
            wanted->columns[i].offset_bytes != got->columns[i].offset_bytes)
            return false;
    return wanted->stride_bytes == got->stride_bytes && wanted->format == got->format &&
           wanted->header_bytes == got->header_bytes &&
           memcmp(self->wanted.bytes, self->got.bytes, data_block_size_bytes(&self->got)) == 0;
}

static void compare_values(comparison *self)
{
    const data_block *wanted = &self->wanted, *got = &self->got;
    uint32_t header_count = got->layout.header_column_count, width = got->layout.column_count;
    for (uint32_t i = 0; i < header_count; i++)
        compare_scalar(self, i, data_block_scalar(wanted, i), i, data_block_scalar(got, i));
    const size_t *partners = self->is_unordered ? comparison_pair_elements(self) : NULL;
    for (size_t element = 0; element < got->count; element++) {
        size_t partner = partners ? partners[element] : element;
        for (uint32_t i = 0; i < width; i++)
            compare_scalar(self, header_count + partner * width + i,
                           (data_cursor){&wanted->layout.columns[i], data_block_element(wanted, partner)},
                           header_count + element * width + i,
                           (data_cursor){&got->layout.columns[i], data_block_element(got, element)});
    }
}

void comparison_run(comparison *self)
{
    job_verdict *verdict = self->verdict;
    arena *memory = &self->run->scratch;
    verdict->value_count = data_block_scalar_count(&self->got);
    if (!is_identical(self))
        compare_values(self);
    if (verdict->passed)
        return;
    if (verdict->value_count == 1) {
        verdict->message = arena_format(memory, "%s differs", verdict->subject);
        return;
    }
    const char *extent = isfinite(verdict->largest_difference)
                             ? arena_format(memory, ", by up to %.6g", verdict->largest_difference)
                             : "";
    verdict->message =
        arena_format(memory, "%" PRIu64 " of %" PRIu64 " values of %s differ%s%s%s", verdict->difference_count,
                     verdict->value_count, verdict->subject, verdict->difference_count == 1 ? "s" : "",
                     self->is_unordered ? " in any order" : "", self->is_unordered ? "" : extent);
}

/* ---- Verdicts --------------------------------------------------------------------------------------------------- */

const job_verdict *job_get_verdict(const job_run *run, size_t index)
{
    return run && index < run->verdicts.count ? run->verdicts.items[index] : NULL;
}

diagnostic *job_report_verdict(const job_verdict *verdict, bool depends_on_order, treadle_error *error)
{
    diagnostic *report = report_error(error, KIND_EXPECT, &verdict->location, "%s%s", verdict->message,
                                      depends_on_order ? "; the result depends on the order of groups" : "");
    if (depends_on_order)
        diagnostic_help(report, "%s",
                        verdict->has_counter
                            ? "groups append in no set order: add 'unordered: true'"
                            : "if any order is right, add 'unordered: true', or a 'tolerance' for sums of floats; "
                              "'serial: true' fixes one order; `treadle check` names a race");
    for (uint32_t i = 0; i < verdict->mismatch_count; i++) {
        const job_mismatch *mismatch = &verdict->mismatches[i];
        diagnostic_note(report, NULL, "%s: wanted %s, got %s", mismatch->place, mismatch->wanted_text,
                        mismatch->got_text);
    }
    if (verdict->picture_file)
        diagnostic_note(report, NULL, "'%s' shows where", verdict->picture_file);
    if (verdict->later_failure_count)
        diagnostic_note(report, NULL, "it fails in %" PRIu64 " later round%s too", verdict->later_failure_count,
                        verdict->later_failure_count == 1 ? "" : "s");
    return report;
}

/* ---- Two runs --------------------------------------------------------------------------------------------------- */

typedef struct run_pair {
    job_run *first, *second;
    job_comparison *how;
} run_pair;

static const char *describe_shape(job_run *run, const data_block *block)
{
    const data_layout *layout = &block->layout;
    const char *header =
        layout->header_bytes ? arena_format(&run->scratch, " after %u", layout->header_column_count) : "";
    return arena_format(&run->scratch, "%s %s of %u%s",
                        layout->is_texture ? data_size_text(&run->scratch, layout, block->size)
                                           : arena_format(&run->scratch, "%zu", block->count),
                        layout->is_texture ? "texels" : "elements", layout->column_count, header);
}

/* Compares at most `kept_count` elements, and returns whether they agree. */
static bool compare_subject(run_pair *pair, const char *name, const run_contents *contents, size_t kept_count)
{
    job_run *run = pair->first;
    const node *place = node_create(&run->scratch, run->step.action ? run->step.action->place : NULL, name);
    run_subject wanted, got;
    if (!run_subject_read(run, place, &wanted) || !run_subject_read(pair->second, place, &got))
        return false;
    job_verdict verdict = {.subject = name, .location = run->step.info.location, .passed = true};
    comparison self = {.run = run,
                       .verdict = &verdict,
                       .wanted = wanted.block,
                       .got = got.block,
                       .name = name,
                       .is_scalar = got.is_counter,
                       .tolerance = got.is_counter ? 0 : pair->how->tolerance,
                       .integers_are_absolute = true,
                       .is_unordered = contents->has_counter && !got.is_counter};
    const char *shapes[] = {describe_shape(run, &wanted.block), describe_shape(run, &got.block)};
    self.wanted.count = self.got.count = MIN(got.block.count, kept_count);
    verdict.passed = strcmp(shapes[0], shapes[1]) == 0;
    if (verdict.passed)
        comparison_run(&self);
    else
        verdict.message =
            arena_format(&run->scratch, "%s has %s in the first, and %s in the second", name, shapes[0], shapes[1]);
    pair->how->compared_count++;
    if (verdict.passed)
        return true;
    pair->how->difference_count++;
    pair->how->visit(pair->how->context, verdict_keep(run, &verdict));
    return false;
}

static void compare_resource(run_pair *pair, const char *name, const run_contents *contents, const run_contents *other)
{
    job_run *run = pair->first;
    size_t kept_count = SIZE_MAX;
    if (contents->buffer && other->buffer && (contents->has_counter || other->has_counter)) {
        if (!compare_subject(pair, arena_format(&run->scratch, "%s.counter", name), contents, 1))
            return;
        kept_count = contents->is_appended ? treadle_buffer_get_counter(contents->buffer, run->error) : SIZE_MAX;
    }
    compare_subject(pair, name, contents, kept_count);
    const treadle_texture_desc *a = treadle_texture_get_desc(contents->texture),
                               *b = treadle_texture_get_desc(other->texture);
    for (uint32_t mip = 1; a && b && mip < MIN(a->mip_count, b->mip_count); mip++)
        compare_subject(pair, arena_format(&run->scratch, "%s@%u", name, mip), contents, SIZE_MAX);
}

static void compare_resources(job_run *second)
{
    run_pair *pair = second->context;
    const char *const *only = pair->how->only;
    for (const char *const *name = only; name && *name; name++) {
        run_whole_resource(pair->first, node_create(&second->scratch, NULL, *name));
        if (!failed(second->error))
            run_whole_resource(second, node_create(&second->scratch, NULL, *name));
    }
    for (uint32_t i = 0; i < pair->first->work->resources.count && !failed(second->error); i++) {
        const char *name = pair->first->resources[i].plan->name->text;
        const run_resource *twin = map_find(&second->resources_by_name, name);
        run_contents *contents = pair->first->resources[i].contents, *other = twin ? twin->contents : NULL;
        if (!contents || !other || !(contents->is_changed || other->is_changed) ||
            (only && *only && names_find(only, name) < 0))
            continue;
        contents->is_changed = other->is_changed = false;
        compare_resource(pair, name, contents, other);
    }
}

static void guard_second(job_run *first)
{
    run_guard(((run_pair *)first->context)->second, compare_resources, first->context, first->error);
}

void job_compare(job_run *first, job_run *second, job_comparison *how, treadle_error *error)
{
    run_guard(first, guard_second, &(run_pair){first, second, how}, error);
}
