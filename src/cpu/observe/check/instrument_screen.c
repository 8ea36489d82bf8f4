/* instrument_screen.c: the screen's tests, which stand where the hooks would. Each thread gathers its doubts in
 * variables, and hands them in as it ends.
 *
 * A thread claims what it writes by leaving its number in a table of owners, with no lock. Two that claim at once may
 * both find no owner, but each then counts a claim, and afterwards there are more claims than owned units. Loads and
 * atomics by others only raise flags, which cannot be lost. In groupshared memory, batches take turns, so one word
 * holds the number of barriers so far, and who has touched the word since. */

#include "cpu/observe/check/instrument.h"

enum { TAG_BITS = 11, TAG_READ = 1024, TAG_UPDATED };

static ir_node *both(instrumenter *in, ir_node *a, ir_node *b)
{
    return ir_binary(&in->b, IR_AND, a, b);
}

static ir_node *differ(instrumenter *in, ir_node *a, ir_node *b)
{
    return ir_binary(&in->b, IR_NE, a, b);
}

static ir_node *with(instrumenter *in, ir_op op, ir_node *a, uint32_t b)
{
    return ir_binary(&in->b, op, a, ir_int(&in->b, b));
}

static ir_node *bits_if(instrumenter *in, ir_node *condition, uint32_t bits)
{
    return ir_ternary(&in->b, IR_SELECT, condition, ir_int(&in->b, bits), ir_int(&in->b, 0));
}

static void update(instrumenter *in, ir_variable *variable, ir_op op, ir_node *value)
{
    ir_set(&in->b, variable, ir_binary(&in->b, op, ir_get(&in->b, variable), value));
}

void screen_suspect(instrumenter *in, ir_node *condition)
{
    update(in, in->screen.is_suspect, IR_OR, condition ? condition : ir_bool(&in->b, true));
}

void screen_raise(instrumenter *in, ir_node *condition, uint32_t sign)
{
    update(in, in->screen.signs, IR_OR, bits_if(in, condition, sign));
}

static ir_node *input(instrumenter *in, ir_input x_input, uint32_t axis)
{
    return ir_read_input(&in->b, (ir_input)(x_input + axis));
}

/* The thread's place in the dispatch, or its group's. */
static ir_node *flat_number(instrumenter *in, ir_input x_input)
{
    ir_node *number = input(in, x_input, 2);
    for (uint32_t axis = 2; axis-- > 0;) {
        ir_node *extent = with(in, IR_MUL, input(in, IR_INPUT_GROUP_COUNT_X, axis),
                               x_input == IR_INPUT_THREAD_X ? in->b.kernel->group_size[axis] : 1);
        number = ir_binary(&in->b, IR_ADD, ir_binary(&in->b, IR_MUL, number, extent), input(in, x_input, axis));
    }
    return number;
}

static ir_node *touch(instrumenter *in, ir_memory *memory, ir_node *index, ir_node *offset, ir_node *enable,
                      ir_node *value)
{
    return ir_access(&in->b, value ? IR_STORE : IR_LOAD, memory,
                     (ir_node *[]){index, offset ? offset : ir_int(&in->b, 0), enable, value});
}

static void combine(instrumenter *in, ir_memory *memory, ir_atomic kind, ir_node *index, ir_node *value)
{
    ir_node *zero = ir_int(&in->b, 0);
    ir_access(&in->b, IR_ATOMIC, memory, (ir_node *[]){index, zero, ir_bool(&in->b, true), value, zero})->bits = kind;
}

static ir_memory *create_table(instrumenter *in, screen_table table, uint32_t unit_bytes, uint32_t unit_count)
{
    return ir_memory_create(in->b.kernel, &(ir_memory){.binding = SCREEN_BINDING + table,
                                                       .stride_bytes = unit_bytes * unit_count,
                                                       .unit_bytes = unit_bytes,
                                                       .name = "screen"});
}

/* ---- Resources -------------------------------------------------------------------------------------------------- */

/* The table's unit for one word of the access. */
static ir_node *touch_table(instrumenter *in, const access_hook *hook, screen_table kind, uint32_t word,
                            ir_node *enable, ir_node *value)
{
    const ir_memory *memory = hook->memory;
    ir_memory **table = &in->kernel->screen->memories[memory->id].tables[kind];
    if (!*table)
        *table = create_table(in, kind, kind == TABLE_OWNERS ? 4 : 1, memory->stride_bytes / memory->unit_bytes);
    ir_node *unit =
        with(in, IR_ADD, with(in, IR_USHR, hook->first->args[IR_OFFSET], ir_trailing_zeros(memory->unit_bytes)), word);
    return touch(in, *table, hook->first->args[IR_INDEX], with(in, IR_MUL, unit, (*table)->unit_bytes), enable, value);
}

static void test_written(instrumenter *in, const access_hook *hook, ir_node *const *is_mine)
{
    ir_builder outside = in->b, *b = &in->b;
    const ir_memory *memory = hook->memory;
    ir_memory **bits = &in->kernel->screen->memories[memory->id].tables[TABLE_WRITTEN];
    *bits = *bits ? *bits : create_table(in, TABLE_WRITTEN, 1, 1);
    ir_node *start =
        touch(in, in->kernel->screen->tables[TABLE_STARTS], ir_int(b, memory->id), NULL, ir_bool(b, true), NULL);
    b->list = ir_unary(b, IR_IF, with(in, IR_NE, start, UINT32_MAX))->body;
    b->before = NULL;
    ir_node *first = ir_binary(b, IR_ADD, with(in, IR_MUL, hook->first->args[IR_INDEX], memory->stride_bytes),
                               with(in, IR_AND, hook->first->args[IR_OFFSET], 0 - memory->unit_bytes));
    for (uint32_t i = 0; i < hook->run->count; i++) {
        ir_node *byte = with(in, IR_ADD, ir_binary(b, IR_ADD, start, first), i * memory->unit_bytes);
        ir_node *matters = both(in, hook->args[ACCESS_INSIDE], ir_not(b, is_mine[i]));
        ir_node *found = ir_binary(b, IR_USHR, touch(in, *bits, with(in, IR_USHR, byte, 3), NULL, matters, NULL),
                                   with(in, IR_AND, byte, 7));
        uint32_t all = (1u << memory->unit_bytes) - 1;
        ir_node *is_missing = both(in, matters, with(in, IR_NE, with(in, IR_AND, found, all), all));
        /* Where it is written too, owners would no longer say what has been. */
        screen_raise(in, is_missing, memory->is_written ? SIGN_CONFLICT : 0);
        screen_suspect(in, is_missing);
    }
    *b = outside;
}

static void raise_flags(instrumenter *in, const access_hook *hook, ir_node **raises)
{
    screen_table kind = hook->site.op == IR_ATOMIC && !hook->site.peeks ? TABLE_UPDATED : TABLE_READ;
    /* A flag that is up is left alone, or workers would pass its cache line to and fro. */
    for (uint32_t i = 0; i < hook->run->count; i++) {
        if (raises[i])
            raises[i] = both(in, raises[i], is_zero(in, touch_table(in, hook, kind, i, raises[i], NULL)));
    }
    for (uint32_t i = 0; i < hook->run->count; i++) {
        if (raises[i])
            touch_table(in, hook, kind, i, raises[i], ir_int(&in->b, 1));
    }
}

static void test_owners(instrumenter *in, const access_hook *hook, const binding_use *use, ir_node **is_mine)
{
    ir_builder *b = &in->b;
    ir_node *inside = hook->args[ACCESS_INSIDE], *me = with(in, IR_ADD, flat_number(in, IR_INPUT_THREAD_X), 1);
    ir_node *claims[SITE_MAX_WORDS] = {0}, *raises[SITE_MAX_WORDS] = {0};
    for (uint32_t i = 0; i < hook->run->count; i++) {
        const ir_node *word = hook->run->words[i];
        ir_node *owner = use->has_owners ? touch_table(in, hook, TABLE_OWNERS, i, inside, NULL) : ir_int(b, 0);
        is_mine[i] = use->has_owners ? ir_binary(b, IR_EQ, owner, me) : is_mine[i];
        ir_node *is_foreign = both(in, inside, ir_not(b, is_mine[i]));
        if (!in->values[word->id].claims) {
            raises[i] = is_foreign;
            continue;
        }
        claims[i] = inside;
        if (hook->site.write_back_words >> i & 1) {
            ir_node *old = touch(in, hook->memory, word->args[IR_INDEX], word->args[IR_OFFSET], inside, NULL);
            claims[i] = both(in, inside, differ(in, old, word->args[IR_VALUE]));
            raises[i] = both(in, is_foreign, ir_not(b, claims[i]));
        }
        /* Taking another's unit counts too, and so shows in the same sum. */
        update(in, in->screen.claim_count, IR_ADD, bits_if(in, both(in, claims[i], is_foreign), 1));
    }
    for (uint32_t i = 0; i < hook->run->count; i++) {
        if (claims[i])
            touch_table(in, hook, TABLE_OWNERS, i, claims[i], me);
    }
    raise_flags(in, hook, raises);
}

static ir_node *has_bits(instrumenter *in, ir_node *value, uint32_t bits)
{
    return with(in, IR_EQ, with(in, IR_AND, value, bits), bits);
}

static void test_finite(instrumenter *in, const access_hook *hook)
{
    const ir_node *texel = in->texel;
    for (uint32_t i = 0; i < (texel ? texel->arg_count : hook->run->count); i++) {
        ir_node *value = texel ? texel->args[i] : hook->run->words[i]->args[IR_VALUE];
        ir_node *bits = value->type == IR_F32 ? ir_convert(&in->b, IR_BITCAST, IR_I32, value) : value;
        if (value->op == IR_F_TO_HALF || flow_has(&in->facts, value, FLOW_COMPUTED))
            screen_suspect(in, has_bits(in, bits, value->op == IR_F_TO_HALF ? 0x7c00 : 0x7f800000));
    }
    in->texel = NULL;
}

static void note_write(instrumenter *in, const access_hook *hook)
{
    screened_memory *screened = &in->kernel->screen->memories[hook->memory->id];
    ir_node *inside = hook->args[ACCESS_INSIDE];
    update(in, in->screen.has_written, IR_OR, inside);
    if (!hook->site.uses_id || hook->site.is_shifted)
        return;
    if (!screened->is_written_at_id) {
        screened->filled_sign = in->screen.next_filled_sign;
        in->screen.next_filled_sign <<= 1;
    }
    screened->is_written_at_id = true;
    ir_node *last = with(in, IR_SUB, ir_access(&in->b, IR_COUNT, hook->memory, NULL), 1);
    screen_raise(in, both(in, inside, ir_binary(&in->b, IR_EQ, hook->first->args[IR_INDEX], last)),
                 screened->filled_sign);
}

static void screen_resource(instrumenter *in, const access_hook *hook)
{
    const binding_use *use = &in->screen.uses[hook->memory->binding];
    in->kernel->screen->memories[hook->memory->id].gives_size |= hook->memory->is_written || hook->site.uses_id;
    ir_node *is_mine[SITE_MAX_WORDS];
    for (uint32_t i = 0; i < hook->run->count; i++)
        is_mine[i] = ir_bool(&in->b, false);
    if (use->has_flags)
        test_owners(in, hook, use, is_mine);
    else if (use->is_own)
        screen_raise(
            in,
            both(in, hook->args[ACCESS_INSIDE], ir_not(&in->b, screen_is_own_index(in, use->first->args[IR_INDEX]))),
            SIGN_CONFLICT);
    if (in->screen.is_fresh && hook->site.op != IR_STORE)
        test_written(in, hook, is_mine);
    if (hook->site.op != IR_LOAD)
        note_write(in, hook);
    if (hook->site.op == IR_STORE)
        test_finite(in, hook);
}

/* ---- Groupshared and local memory ------------------------------------------------------------------------------- */

static ir_memory *create_shared(instrumenter *in, uint32_t count)
{
    return ir_memory_create(
        in->b.kernel, &(ir_memory){.space = IR_SPACE_SHARED, .stride_bytes = 4, .count = count, .name = "screen"});
}

static bool has_whole_elements(const instrumenter *in, const ir_memory *memory)
{
    return memory->space == IR_SPACE_SHARED && !in->memories[memory->id].is_written_in_parts;
}

static ir_node *touch_tag(instrumenter *in, const access_hook *hook, uint32_t word, ir_node *value)
{
    ir_memory **tags = &in->memories[hook->memory->id].tokens;
    if (!has_whole_elements(in, hook->memory))
        return access_twin(in, hook, find_twins(in, hook->memory)->tokens, word, value);
    *tags = *tags ? *tags : create_shared(in, hook->memory->count);
    return touch(in, *tags, hook->first->args[IR_INDEX], NULL, hook->first->args[IR_ENABLE], value);
}

static ir_node *either(instrumenter *in, ir_node *a, ir_node *b)
{
    return ir_binary(&in->b, IR_OR, a, b);
}

static void screen_own(instrumenter *in, const access_hook *hook)
{
    ir_builder *b = &in->b;
    ir_op op = hook->site.op;
    uint32_t count = has_whole_elements(in, hook->memory) ? 1 : hook->run->count;
    bool may_race = hook->memory->space == IR_SPACE_SHARED && !flow_has(&in->facts, hook->first, FLOW_UNOPPOSED);
    ir_node *era = ir_get(b, in->screen.era), *me = either(in, era, ir_read_input(b, IR_INPUT_LOCAL_INDEX));
    ir_node *tags[SITE_MAX_WORDS], *doubt = ir_not(b, hook->args[ACCESS_INSIDE]);
    for (uint32_t i = 0; i < count; i++) {
        bool claims = in->values[hook->run->words[i]->id].claims;
        ir_node *old = touch_tag(in, hook, i, NULL);
        if (op != IR_STORE && !(op == IR_ATOMIC && claims))
            doubt = either(in, doubt, is_zero(in, old));
        tags[i] = may_race ? me : ir_int(b, 1);
        if (!may_race)
            continue;
        if (!claims)
            tags[i] = ir_ternary(b, IR_SELECT, differ(in, old, me),
                                 with(in, IR_OR, era, op == IR_LOAD ? TAG_READ : TAG_UPDATED), me);
        ir_node *is_recent = with(in, IR_ULT, ir_binary(b, IR_XOR, old, era), 1 << TAG_BITS);
        doubt = either(in, doubt, both(in, is_recent, differ(in, old, tags[i])));
    }
    for (uint32_t i = 0; i < count && (may_race || op == IR_STORE); i++)
        touch_tag(in, hook, i, tags[i]);
    /* Of the lanes that claim one word, only one finds its tag there. */
    for (uint32_t i = 0; i < count && may_race; i++) {
        if (in->values[hook->run->words[i]->id].claims && !screen_is_own_in_group(in, hook->first->args[IR_INDEX]))
            doubt = either(in, doubt, differ(in, touch_tag(in, hook, i, NULL), tags[i]));
    }
    if (!may_race) {
        screen_suspect(in, doubt);
        return;
    }
    /* A variable would be carried past each barrier, even by the batches that have nothing to do. */
    in->screen.doubt = in->screen.doubt ? in->screen.doubt : create_shared(in, 1);
    touch(in, in->screen.doubt, ir_int(b, 0), NULL, doubt, ir_int(b, 1));
}

void screen_access(instrumenter *in, const access_hook *hook)
{
    if (hook->memory->space == IR_SPACE_SHARED || hook->memory->space == IR_SPACE_LOCAL) {
        screen_own(in, hook);
        return;
    }
    if (!hook->site.is_sampled)
        screen_suspect(in, ir_not(&in->b, hook->args[ACCESS_INSIDE]));
    if (memory_is_resource(in->kernel, hook->memory))
        screen_resource(in, hook);
}

/* Threads count themselves in, on two counters in turn, since a batch may reach the next barrier before the others have
 * looked. */
static void count_arrivals(instrumenter *in, const ir_node *barrier)
{
    ir_builder *b = &in->b;
    in->screen.arrivals = in->screen.arrivals ? in->screen.arrivals : create_shared(in, 2);
    combine(in, in->screen.arrivals, IR_ATOMIC_ADD, with(in, IR_AND, ir_get(b, in->screen.barrier_count), 1),
            ir_int(b, 1));
    b->before = barrier->next;
    ir_node *passed = ir_get(b, in->screen.barrier_count);
    ir_node *arrived = touch(in, in->screen.arrivals, with(in, IR_AND, passed, 1), NULL, ir_bool(b, true), NULL);
    ir_node *turns = with(in, IR_ADD, with(in, IR_USHR, passed, 1), 1);
    screen_suspect(in, differ(in, arrived, with(in, IR_MUL, turns, ir_thread_count(b->kernel))));
    update(in, in->screen.barrier_count, IR_ADD, ir_int(b, 1));
}

void screen_barrier(instrumenter *in, ir_node *barrier)
{
    in->kernel->screen->has_barriers = true;
    if (in->screen.counts_arrivals)
        count_arrivals(in, barrier);
    in->b.before = barrier->next;
    if (barrier->bits & IR_FENCE_SHARED)
        update(in, in->screen.era, IR_ADD, ir_int(&in->b, 1 << TAG_BITS));
}

/* ---- The kernel's start and end --------------------------------------------------------------------------------- */

void screen_begin(instrumenter *in)
{
    ir_kernel *code = in->b.kernel;
    screen_plan *plan = in->kernel->screen = ARENA_NEW(code->memory, screen_plan);
    plan->memories = ARENA_ARRAY(code->memory, screened_memory, in->kernel->memory_count);
    screen_survey(in);
    for (screen_table table = 0; table < TABLE_WRITTEN; table++)
        plan->tables[table] = create_table(in, table, table == TABLE_SUSPECTS ? 1 : 4, 1);
    in->screen.is_suspect = ir_variable_create(code, IR_BOOL);
    in->screen.has_written = ir_variable_create(code, IR_BOOL);
    in->screen.signs = ir_variable_create(code, IR_I32);
    in->screen.claim_count = ir_variable_create(code, IR_I32);
    in->screen.barrier_count = ir_variable_create(code, IR_I32);
    in->screen.era = ir_variable_create(code, IR_I32);
    in->screen.next_filled_sign = SIGN_FILLED;
}

static ir_node *find_position_signs(instrumenter *in)
{
    ir_node *signs = ir_int(&in->b, 0);
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t size = in->b.kernel->group_size[axis];
        ir_node *thread = input(in, IR_INPUT_THREAD_X, axis), *groups = input(in, IR_INPUT_GROUP_COUNT_X, axis);
        ir_node *last = with(in, IR_SUB, with(in, IR_MUL, groups, size), 1);
        ir_node *far = with(in, IR_MUL, with(in, IR_UDIV, with(in, IR_MUL, groups, 4), 5), size);
        signs = ir_binary(&in->b, IR_OR, signs,
                          bits_if(in, ir_binary(&in->b, IR_EQ, thread, last), (uint32_t)SIGN_EDGE_X << axis));
        signs = ir_binary(&in->b, IR_OR, signs,
                          bits_if(in, ir_binary(&in->b, IR_ULE, far, thread), (uint32_t)SIGN_FAR_X << axis));
    }
    return ir_ternary(&in->b, IR_SELECT, ir_get(&in->b, in->screen.has_written), signs, ir_int(&in->b, 0));
}

void screen_end(instrumenter *in)
{
    ir_kernel *code = in->b.kernel;
    ir_builder *b = &in->b;
    ir_memory **tables = in->kernel->screen->tables;
    *b = (ir_builder){.kernel = code, .list = code->body, .before = code->body->first};
    ir_set(b, in->screen.era, ir_int(b, 1 << TAG_BITS));

    b->before = NULL;
    if (in->screen.doubt)
        screen_suspect(in, with(in, IR_NE, touch(in, in->screen.doubt, ir_int(b, 0), NULL, ir_bool(b, true), NULL), 0));
    ir_node *zero = ir_int(b, 0), *is_suspect = ir_get(b, in->screen.is_suspect);
    for (uint32_t i = 0; i < in->kernel->source->binding_count; i++) {
        if (in->screen.uses[i].has_owners) {
            combine(in, tables[TABLE_CLAIMS], IR_ATOMIC_ADD, zero, ir_get(b, in->screen.claim_count));
            break;
        }
    }
    screen_raise(in, is_suspect, SIGN_SUSPECT);
    ir_node *signs = ir_binary(b, IR_OR, ir_get(b, in->screen.signs), find_position_signs(in));
    ir_node *news = both(in, signs, ir_not(b, touch(in, tables[TABLE_SIGNS], zero, NULL, ir_bool(b, true), NULL)));
    b->list = ir_unary(b, IR_IF, ir_binary(b, IR_OR, is_suspect, with(in, IR_NE, news, 0)))->body;
    combine(in, tables[TABLE_SIGNS], IR_ATOMIC_OR, zero, signs);
    touch(in, tables[TABLE_SUSPECTS], flat_number(in, IR_INPUT_GROUP_X), NULL, is_suspect, ir_int(b, 1));
}
