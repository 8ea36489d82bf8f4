/* instrument_access.c: hooks for loads, stores and atomics, one for all the words of an element. Memory that threads
 * may race on always calls its hook; any other calls it only where a test in the code finds something wrong.
 * Groupshared and local memories get twins that hold the tokens and blames of what is stored in them. */
#include "cpu/observe/check/instrument.h"

/* Set in a twin's word beside the token, so that zero means that nothing was stored. */
#define TWIN_IS_STORED 0x80000000u

typedef struct gated_load {
    uint32_t site;
    bool is_true;
    ir_node *args[ACCESS_VALUES];
    struct gated_load *next;
} gated_load;

/* ---- Runs of words ---------------------------------------------------------------------------------------------- */

/* A value as something that varies, or NULL, plus a constant. */
static const ir_node *split_constant(const ir_node *value, uint32_t *constant)
{
    *constant = 0;
    for (; value->op == IR_ADD && value->args[1]->op == IR_CONSTANT; value = value->args[0])
        *constant += (uint32_t)value->args[1]->bits;
    if (value->op != IR_CONSTANT)
        return value;
    *constant += (uint32_t)value->bits;
    return NULL;
}

ir_node *find_next_word(const instrumenter *in, const ir_node *word)
{
    ir_node *next = word->next;
    while (next && (ir_op_has(next->op, IR_TRAIT_PURE) || next->op == IR_GET || next->op == IR_SET))
        next = next->next;
    if (!next || next->op != word->op || next->memory != word->memory || next->bits != word->bits ||
        ir_choice(next) != ir_choice(word) || next->args[IR_INDEX] != word->args[IR_INDEX] ||
        next->args[IR_ENABLE] != word->args[IR_ENABLE] || !on_same_line(word, next) ||
        (next->op == IR_LOAD && !flow_has(&in->facts, next, FLOW_LIVE)))
        return NULL;

    uint32_t offset, next_offset;
    bool has_same_base =
        split_constant(word->args[IR_OFFSET], &offset) == split_constant(next->args[IR_OFFSET], &next_offset);
    return has_same_base && next_offset == offset + word->memory->unit_bytes ? next : NULL;
}

static ir_node *word_offset(instrumenter *in, const access_hook *hook, uint32_t word)
{
    ir_node *offset = hook->first->args[IR_OFFSET];
    return word ? ir_binary(&in->b, IR_ADD, offset, ir_int(&in->b, word * hook->memory->unit_bytes)) : offset;
}

/* ---- The hook --------------------------------------------------------------------------------------------------- */

static ir_node *is_inside(instrumenter *in, const access_hook *hook)
{
    ir_builder *b = &in->b;
    ir_node *const *args = hook->first->args;
    uint32_t room = hook->memory->element_bytes - (hook->run->count - 1) * hook->memory->unit_bytes;
    ir_node *has_element = ir_binary(b, IR_ULT, args[IR_INDEX], ir_count(b, hook->memory, hook->site.choice));
    ir_node *has_words = ir_binary(b, IR_ULT, args[IR_OFFSET], ir_int(b, room));
    return ir_binary(b, IR_AND, args[IR_ENABLE], ir_binary(b, IR_AND, has_element, has_words));
}

static void add_bounds(access_hook *hook, const ir_node *enable)
{
    if (enable->op == IR_AND) {
        add_bounds(hook, enable->args[0]);
        add_bounds(hook, enable->args[1]);
    } else if (enable->op == IR_ULT && hook->site.bound_count < SITE_MAX_BOUNDS) {
        hook->args[hook->arg_count++] = enable->args[0];
        hook->args[hook->arg_count++] = enable->args[1];
        hook->site.bound_count++;
    }
}

static bool is_same_resource(const instrumenter *in, const ir_node *a, const ir_node *b)
{
    return a->memory == b->memory && (!ir_choice(a) || flow_same_value(&in->facts, ir_choice(a), ir_choice(b)));
}

/* As the untouched fields are in `Particle p = particles[i]; p.age++; particles[i] = p;`. */
bool is_write_back(const instrumenter *in, const ir_node *store)
{
    const ir_node *load = flow_source(&in->facts, store->args[IR_VALUE]);
    return load->op == IR_LOAD && is_same_resource(in, load, store) &&
           flow_same_value(&in->facts, load->args[IR_INDEX], store->args[IR_INDEX]) &&
           flow_same_value(&in->facts, load->args[IR_OFFSET], store->args[IR_OFFSET]);
}

static uint32_t find_updated_load(const instrumenter *in, const ir_node *store)
{
    for (uint32_t age = 1; age <= MIN(in->load_count, COUNT_OF(in->recent_loads)); age++) {
        const ir_node *load = in->recent_loads[(in->load_count - age) % COUNT_OF(in->recent_loads)];
        if (is_same_resource(in, load, store) &&
            flow_same_value(&in->facts, load->args[IR_INDEX], store->args[IR_INDEX]))
            return in->values[load->id].site;
    }
    return 0;
}

static bool is_inside_list(const ir_node *node, const ir_list *list)
{
    while (node && node->list != list)
        node = node->list->parent;
    return node != NULL;
}

static bool is_reread(const instrumenter *in, const ir_node *load)
{
    for (uint32_t i = 0; i < MIN(in->store_count, COUNT_OF(in->recent_stores)); i++) {
        const ir_node *store = in->recent_stores[i];
        if (is_same_resource(in, store, load) && is_inside_list(load, store->list) &&
            flow_is_equal(store->args[IR_INDEX], load->args[IR_INDEX]) &&
            flow_is_equal(store->args[IR_OFFSET], load->args[IR_OFFSET]))
            return true;
    }
    return false;
}

void note_texel_load(instrumenter *in, const ir_node *mark)
{
    for (uint32_t i = 0; i < mark->arg_count; i++) {
        const ir_node *part = flow_source(&in->facts, mark->args[i]);
        if (part->op != IR_CONSTANT)
            in->values[part->id].texel = mark;
    }
}

static uint32_t find_used_channels(const instrumenter *in, const ir_node *load)
{
    const ir_node *mark = in->values[load->id].texel;
    uint32_t channels = 0;
    for (uint32_t i = 0; mark && i < 4; i++) {
        const ir_node *value = flow_source(&in->facts, mark->args[i]);
        channels |= (uint32_t)(value->op != IR_CONSTANT && flow_has(&in->facts, value, FLOW_LIVE)) << i;
    }
    return channels;
}

/* A texel is stored whole, so to change one channel a thread puts the others back as it loaded them. */
static uint32_t find_changed_channels(const instrumenter *in, const ir_node *store)
{
    uint32_t channels = 0;
    for (uint32_t i = 0; in->texel && i < in->texel->arg_count; i++) {
        const ir_node *value = flow_source(&in->facts, in->texel->args[i]), *mark = in->values[value->id].texel;
        bool is_put_back = mark && flow_source(&in->facts, mark->args[i]) == value && mark->args[4]->op == IR_LOAD &&
                           is_same_resource(in, mark->args[4], store) &&
                           flow_same_value(&in->facts, mark->args[4]->args[IR_INDEX], store->args[IR_INDEX]);
        channels |= (uint32_t)!is_put_back << i;
    }
    return channels;
}

static void describe_operation(const instrumenter *in, const access_run *run, check_site *site)
{
    const ir_node *first = run->words[0];
    if (first->op == IR_LOAD) {
        const ir_node *guard = in->gates[first->id].node;
        site->is_behind_operator = guard && guard->op != IR_IF && kernel_is_hlsl(in->kernel);
        site->is_sampled = first->bits;
        site->channels = find_used_channels(in, first);
        site->is_reread = site->feeds_shared = true;
        for (uint32_t i = 0; i < run->count; i++) {
            site->is_reread &= is_reread(in, run->words[i]);
            site->feeds_shared &= flow_has(&in->facts, run->words[i], FLOW_FEEDS_SHARED);
        }
    } else if (first->op == IR_STORE) {
        site->updated_load = find_updated_load(in, first);
        site->channels = find_changed_channels(in, first);
    } else {
        site->is_observed = flow_has(&in->facts, first, FLOW_LIVE);
        site->is_exchange = atomic_is_exchange(first);
        site->only_reads = atomic_only_reads(first);
        site->clears = flow_has(&in->facts, first, FLOW_CLEARS);
    }
}

static void describe_access(instrumenter *in, const access_run *run, access_hook *hook)
{
    const ir_node *first = run->words[0];
    *hook = (access_hook){.run = run, .first = first, .memory = first->memory, .arg_count = ACCESS_VALUES};
    hook->site = (check_site){
        .kind = SITE_ACCESS,
        .op = first->op,
        .memory = first->memory,
        .choice = ir_choice(first),
        .word_count = run->count,
        .peeks = flow_has(&in->facts, first, FLOW_PEEKS),
        .polls = flow_has(&in->facts, first, FLOW_POLLS),
        .uses_counter = flow_has(&in->facts, first->args[IR_INDEX], FLOW_FROM_COUNTER),
        .uses_id = flow_has(&in->facts, first->args[IR_INDEX], FLOW_FROM_ID),
        .is_shifted = flow_has(&in->facts, first->args[IR_INDEX], FLOW_SHIFTED),
    };
    describe_operation(in, run, &hook->site);
    hook->args[ACCESS_INDEX] = first->args[IR_INDEX];
    hook->args[ACCESS_OFFSET] = first->args[IR_OFFSET];
    hook->args[ACCESS_INSIDE] = is_inside(in, hook);
    for (uint32_t i = 0; first->op == IR_STORE && i < run->count; i++) {
        hook->args[hook->arg_count++] = run->words[i]->args[IR_VALUE];
        hook->site.write_back_words |= (uint32_t)is_write_back(in, run->words[i]) << i;
    }
    if (!hook->site.is_sampled)
        add_bounds(hook, first->args[IR_ENABLE]);
}

static bool may_race(const instrumenter *in, const ir_node *access)
{
    if (access->memory->space == IR_SPACE_SHARED)
        return !flow_has(&in->facts, access, FLOW_UNOPPOSED);
    return memory_is_resource(in->kernel, access->memory) && access->memory->is_written;
}

static void note_site(instrumenter *in, const access_run *run, uint32_t site)
{
    for (uint32_t i = 0; i < run->count; i++)
        in->values[run->words[i]->id].site = site;
}

/* A NULL condition always holds. */
static ir_node *call(instrumenter *in, access_hook *hook, site_kind kind, ir_node *condition)
{
    hook->site.kind = kind;
    uint32_t site = add_site(in, &hook->site);
    if (kind == SITE_ACCESS && !hook->site.is_gated)
        note_site(in, hook->run, site);
    return add_hook(in, condition, site, hook->args, hook->arg_count);
}

/* Leaves the test for races until the load's gate, if all of its words have the same one. */
static void wait_at_gate(instrumenter *in, access_hook *hook)
{
    gate way = in->gates[hook->first->id];
    for (uint32_t i = 0; i < hook->run->count; i++) {
        if (!way.node || !gate_equals(way, in->gates[hook->run->words[i]->id]))
            return;
    }
    hook->site.kind = SITE_GATED_LOAD;
    gated_load *load = ARENA_MAKE(in->b.kernel->memory, gated_load, add_site(in, &hook->site), way.is_true,
                                  {hook->args[0], hook->args[1], hook->args[2]}, in->values[way.node->id].waiting);
    in->values[way.node->id].waiting = load;
    note_site(in, hook->run, load->site);
    hook->site.is_gated = true;
}

static ir_node *gate_condition(instrumenter *in, const ir_node *node)
{
    if (node->op != IR_WAVE_FIRST && node->op != IR_WAVE_READ)
        return node->args[0];
    ir_builder *b = &in->b;
    ir_node *thread = ir_read_input(b, IR_INPUT_LOCAL_INDEX);
    ir_node *source = node->op == IR_WAVE_READ ? node->args[0] : ir_unary(b, IR_WAVE_FIRST, thread);
    return is_zero(in, ir_binary(b, IR_AND, ir_binary(b, IR_XOR, thread, source), ir_int(b, b->kernel->wave_size - 1)));
}

void instrument_gate(instrumenter *in, const ir_node *node)
{
    for (const gated_load *load = in->values[node->id].waiting; load; load = load->next) {
        ir_node *condition = gate_condition(in, node);
        add_hook(in, load->is_true ? condition : ir_not(&in->b, condition), load->site, load->args, ACCESS_VALUES);
    }
}

/* A hook's token, narrowed to one of the words that it stands for. */
static ir_node *word_token(instrumenter *in, ir_node *token, uint32_t word)
{
    ir_builder *b = &in->b;
    ir_node *narrowed = ir_binary(b, IR_AND, token, ir_int(b, ~(uint32_t)TOKEN_WORDS | token_word_bit(word)));
    ir_node *is_defined = is_zero(in, ir_binary(b, IR_AND, token, ir_int(b, token_word_bit(word))));
    return ir_ternary(b, IR_SELECT, is_defined, ir_int(b, 0), narrowed);
}

/* The HLSL front end spells a raw buffer's word index as `(address >> 2) + word`. */
static void test_alignment(instrumenter *in, const access_hook *hook)
{
    uint32_t word;
    const ir_node *index = split_constant(hook->first->args[IR_INDEX], &word);
    if (!index || index->op != IR_USHR || !ir_is_constant(index->args[1], 2) ||
        in->values[index->id].has_alignment_test)
        return;
    in->values[index->id].has_alignment_test = true;
    ir_builder *b = &in->b;
    ir_node *is_misaligned = ir_not(b, is_zero(in, ir_binary(b, IR_AND, index->args[0], ir_int(b, 3))));
    uint32_t site = add_site(
        in,
        &(check_site){.kind = SITE_ADDRESS, .op = hook->site.op, .memory = hook->memory, .choice = hook->site.choice});
    add_hook(in, is_misaligned, site, index->args, 1);
}

/* ---- Device memory and tables ----------------------------------------------------------------------------------- */

static ir_node *is_watched(instrumenter *in, const ir_memory *memory)
{
    ir_kernel *code = in->b.kernel;
    if (!in->watched) {
        ir_builder here = in->b;
        in->b = (ir_builder){.kernel = code, .list = code->body, .before = code->body->first};
        in->watched = add_hook(in, NULL, 0, NULL, 0);
        in->b = here;
    }
    return ir_not(&in->b,
                  is_zero(in, ir_binary(&in->b, IR_AND, in->watched, ir_int(&in->b, watch_bit(memory->binding)))));
}

static ir_node *call_for_device(instrumenter *in, access_hook *hook)
{
    bool is_resource = memory_is_resource(in->kernel, hook->memory);
    if (may_race(in, hook->first))
        return call(in, hook, SITE_ACCESS, NULL);
    ir_node *condition = hook->site.is_sampled ? ir_bool(&in->b, false) : ir_not(&in->b, hook->args[ACCESS_INSIDE]);
    if (!is_resource)
        return call(in, hook, SITE_UNWRITTEN, condition);
    return call(in, hook, SITE_ACCESS, ir_binary(&in->b, IR_OR, condition, is_watched(in, hook->memory)));
}

static void report_stored(instrumenter *in, const access_hook *hook)
{
    const access_run *run = hook->run;
    ir_node *stored = NULL;
    for (uint32_t i = 0; i < run->count; i++) {
        for (uint32_t arg = IR_VALUE; arg + hook->memory->is_chosen < run->words[i]->arg_count; arg++) {
            ir_node *token = in->values[run->words[i]->args[arg]->id].token;
            /* A word may be put back though nothing had written it. Only a load's token names words. */
            if (token && hook->site.write_back_words >> i & 1)
                token = ir_ternary(&in->b, IR_SELECT,
                                   is_zero(in, ir_binary(&in->b, IR_AND, token, ir_int(&in->b, TOKEN_WORDS))), token,
                                   ir_int(&in->b, 0));
            stored = greater(in, stored, token);
        }
    }
    if (stored)
        stored = ir_ternary(&in->b, IR_SELECT, hook->args[ACCESS_INSIDE], stored, ir_int(&in->b, 0));
    report_undefined(in, stored, "a store to", hook->memory, false);
}

static void instrument_device(instrumenter *in, access_hook *hook)
{
    const access_run *run = hook->run;
    report_stored(in, hook);
    ir_node *token = call_for_device(in, hook);
    if (hook->site.op == IR_STORE)
        report_non_finite(in, run, hook->args[ACCESS_INSIDE]);
    for (uint32_t i = 0; i < run->count && hook->site.op != IR_STORE; i++)
        in->values[run->words[i]->id].token = run->count == 1 ? token : word_token(in, token, i);
}

/* ---- Groupshared and local memory ------------------------------------------------------------------------------- */

const memory_shadow *find_twins(instrumenter *in, const ir_memory *memory)
{
    memory_shadow *twins = &in->memories[memory->id];
    if (twins->tokens)
        return twins;
    twins->tokens = ir_memory_create(in->b.kernel, memory);
    if (in->facts.memories[memory->id].flags & FLOW_COMPUTED && !in->kernel->screen)
        twins->blames = ir_memory_create(in->b.kernel, memory);
    return twins;
}

ir_node *access_twin(instrumenter *in, const access_hook *hook, ir_memory *twin, uint32_t word, ir_node *value)
{
    ir_node *args[] = {hook->first->args[IR_INDEX], word_offset(in, hook, word), hook->first->args[IR_ENABLE], value};
    return ir_access(&in->b, value ? IR_STORE : IR_LOAD, twin, args);
}

static void load_twins(instrumenter *in, access_hook *hook)
{
    ir_builder *b = &in->b;
    const memory_shadow *twins = find_twins(in, hook->memory);
    ir_node *words[SITE_MAX_WORDS], *least = NULL;
    for (uint32_t i = 0; i < hook->run->count; i++) {
        words[i] = access_twin(in, hook, twins->tokens, i, NULL);
        least = least ? ir_binary(b, IR_UMIN, least, words[i]) : words[i];
    }
    /* A load out of bounds gives zero too. */
    ir_node *origin = call(in, hook, SITE_UNWRITTEN, is_zero(in, least));
    for (uint32_t i = 0; i < hook->run->count; i++) {
        value_shadow *shadow = &in->values[hook->run->words[i]->id];
        ir_node *fresh = ir_binary(b, IR_AND, origin, ir_int(b, ~(uint32_t)TOKEN_WORDS | token_word_bit(i)));
        ir_node *stored = ir_binary(b, IR_AND, words[i], ir_int(b, ~TWIN_IS_STORED));
        shadow->token = ir_ternary(b, IR_SELECT, is_zero(in, words[i]), fresh, stored);
        shadow->blame = twins->blames ? access_twin(in, hook, twins->blames, i, NULL) : NULL;
    }
}

static void store_twins(instrumenter *in, const access_hook *hook)
{
    const memory_shadow *twins = find_twins(in, hook->memory);
    for (uint32_t i = 0; i < hook->run->count; i++) {
        const value_shadow *value = &in->values[hook->run->words[i]->args[IR_VALUE]->id];
        ir_node *token = ir_binary(&in->b, IR_OR, or_zero(in, value->token), ir_int(&in->b, TWIN_IS_STORED));
        access_twin(in, hook, twins->tokens, i, token);
        if (twins->blames)
            access_twin(in, hook, twins->blames, i, or_zero(in, value->blame));
    }
}

/* Any atomic but an exchange leaves its word as undefined as it was, or as its operand is. */
static void update_twin(instrumenter *in, const access_hook *hook)
{
    ir_builder *b = &in->b;
    ir_node *const *args = hook->first->args;
    ir_node *token = in->values[args[IR_VALUE]->id].token;
    if (!token)
        return;
    ir_node *enable = ir_binary(b, IR_AND, args[IR_ENABLE], ir_not(b, is_zero(in, token)));
    ir_node *word = ir_binary(b, IR_OR, token, ir_int(b, TWIN_IS_STORED));
    ir_access(b, IR_STORE, find_twins(in, hook->memory)->tokens,
              (ir_node *[]){args[IR_INDEX], args[IR_OFFSET], enable, word});
}

static void instrument_own(instrumenter *in, access_hook *hook)
{
    ir_op op = hook->site.op;
    if (may_race(in, hook->first) && !hook->site.is_gated)
        call(in, hook, SITE_ACCESS, NULL);
    else if (op != IR_LOAD)
        call(in, hook, SITE_ACCESS, ir_not(&in->b, hook->args[ACCESS_INSIDE]));

    if (op == IR_LOAD || hook->site.is_observed)
        load_twins(in, hook);
    if (op == IR_STORE || hook->site.is_exchange)
        store_twins(in, hook);
    else if (op == IR_ATOMIC)
        update_twin(in, hook);
}

void instrument_clear(instrumenter *in, const ir_node *node)
{
    ir_access(&in->b, IR_CLEAR, find_twins(in, node->memory)->tokens, NULL);
}

/* ---- Any access ------------------------------------------------------------------------------------------------- */

static bool needs_no_check(const instrumenter *in, const ir_node *access)
{
    const ir_memory *memory = access->memory;
    const program_binding *binding = memory_binding(in->kernel, memory);
    if (memory->space == IR_SPACE_LEVELS || memory->space == IR_SPACE_DIRECTORY ||
        (binding && binding->role == BINDING_COUNTER))
        return true;
    return binding && !memory_is_resource(in->kernel, memory) && !memory->is_chosen &&
           access->args[IR_INDEX]->op == IR_CONSTANT && access->args[IR_OFFSET]->op == IR_CONSTANT &&
           ir_is_constant(access->args[IR_ENABLE], true);
}

static void instrument_run(instrumenter *in, const access_run *run)
{
    const ir_node *first = run->words[0];
    if (needs_no_check(in, first))
        return;
    access_hook hook;
    describe_access(in, run, &hook);
    ir_node *address =
        greater(in, in->values[first->args[IR_INDEX]->id].token, in->values[first->args[IR_OFFSET]->id].token);
    report_undefined(in, address, "an index into", hook.memory, true);
    if (hook.site.choice)
        report_undefined(in, in->values[hook.site.choice->id].token, "the choice of a resource from", hook.memory,
                         true);
    if (memory_is(in->kernel, hook.memory, TREADLE_RESOURCE_RAW_BUFFER) && hook.memory->stride_bytes == 4 &&
        (kernel_is_hlsl(in->kernel) || memory_binding(in->kernel, hook.memory)->role == BINDING_ADDRESSES))
        test_alignment(in, &hook);
    if (in->kernel->screen) {
        report_stored(in, &hook); /* it keeps no tokens in memory, so every store is a use */
        screen_access(in, &hook);
        return;
    }
    if (first->op == IR_LOAD && may_race(in, first)) {
        in->recent_loads[in->load_count++ % COUNT_OF(in->recent_loads)] = first;
        wait_at_gate(in, &hook);
    }

    if (hook.memory->space == IR_SPACE_SHARED || hook.memory->space == IR_SPACE_LOCAL)
        instrument_own(in, &hook);
    else
        instrument_device(in, &hook);
    in->reads_atomics |= hook.site.is_observed || (first->op == IR_LOAD && hook.memory->is_written);
}

/* The hook comes before the first word and needs every value, so the earlier stores move down to the last. */
static void instrument_store(instrumenter *in, ir_node *store)
{
    access_run *run = &in->stores;
    run->words[run->count++] = store;
    if (run->count < SITE_MAX_WORDS && find_next_word(in, store)) {
        ir_remove(store);
        return;
    }
    instrument_run(in, run);
    for (uint32_t i = 0; i + 1 < run->count; i++)
        ir_insert(store->list, store, run->words[i]);
    for (uint32_t i = 0; i < run->count; i++)
        in->recent_stores[in->store_count++ % COUNT_OF(in->recent_stores)] = run->words[i];
    run->count = 0;
}

void instrument_access(instrumenter *in, ir_node *node)
{
    if (node->op == IR_STORE) {
        instrument_store(in, node);
        return;
    }
    /* No compiler keeps a load that nothing uses, such as that of a struct's other fields. */
    if (node->op == IR_LOAD && (in->values[node->id].is_instrumented || !flow_has(&in->facts, node, FLOW_LIVE)))
        return;
    access_run run = {.words = {node}, .count = 1};
    ir_node *next = node->op == IR_LOAD ? find_next_word(in, node) : NULL;
    for (; next && run.count < SITE_MAX_WORDS; next = find_next_word(in, next)) {
        run.words[run.count++] = next;
        in->values[next->id].is_instrumented = true;
    }
    instrument_run(in, &run);
}
