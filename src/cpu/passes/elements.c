/* elements.c: keeps a thread's own element in variables while it works on that, as in `Particles[id].life -= dt`.
 *
 * Each such statement would transpose the batch's structs again, and wait for the last one's masked stores. Over a
 * stretch of code that touches it in no other way, the element is loaded once, and what changed is stored once. */
#include "cpu/passes/loops.h"

enum { MAX_WORDS = 32, MAX_LISTS = 64, MAX_MEMORIES = 8 };

typedef struct word {
    uint64_t storing_lists;    /* a bit for each */
    bool is_loaded, is_stored; /* the second, so far in the rewrite */
    ir_variable *value, *is_changed;
} word;

typedef struct stretch {
    ir_kernel *kernel;
    ir_memory *memory;
    ir_node *first, *last; /* its statements */
    ir_node *statement;
    ir_node *index, *enable; /* which all its accesses share */
    const ir_location *location;
    const ir_list *lists[MAX_LISTS], *loading_list;
    uint32_t list_count;
    bool is_blocked, has_store, loop_stores, pays;
    word words[MAX_WORDS];
    ir_node *is_inside;
} stretch;

/* Coherent memory may tell another thread that this one's stores are made. */
static bool touches(const ir_node *node, const ir_memory *memory)
{
    return ir_is_access(node) &&
           (node->memory->is_coherent || (node->memory->is_written && ir_may_alias(node->memory, memory)));
}

static bool can_keep(const ir_node *node)
{
    const ir_memory *memory = node->memory;
    const ir_node *offset = node->args[IR_OFFSET];
    const ir_facts *index = &node->args[IR_INDEX]->facts;
    return node->op != IR_ATOMIC && !memory->is_coherent && !memory->is_chosen && memory->unit_bytes == 4 &&
           memory->element_bytes == memory->stride_bytes && offset->op == IR_CONSTANT &&
           offset->bits < MIN(memory->element_bytes, 4 * MAX_WORDS) && (index->step || index->run == 1);
}

static word *word_of(stretch *s, const ir_node *access)
{
    return &s->words[access->args[IR_OFFSET]->bits / 4];
}

static const ir_node *find_loop(const stretch *s, const ir_node *node)
{
    while (node != s->statement && node->op != IR_LOOP)
        node = node->list->parent;
    return node->op == IR_LOOP ? node : NULL;
}

static void find_store(ir_node *node, void *context)
{
    stretch *s = context;
    s->loop_stores |= node->op == IR_STORE && node->memory == s->memory;
}

static uint64_t list_bit(stretch *s, const ir_list *list)
{
    uint32_t i = 0;
    while (i < s->list_count && s->lists[i] != list)
        i++;
    s->is_blocked |= i == MAX_LISTS;
    if (i == s->list_count && i < MAX_LISTS)
        s->lists[s->list_count++] = list;
    return 1ULL << i % MAX_LISTS;
}

static void survey_access(stretch *s, const ir_node *node)
{
    word *own = word_of(s, node);
    const ir_node *loop = find_loop(s, node);
    if (node->op == IR_STORE) {
        s->pays |= own->storing_lists || (loop && own->is_loaded);
        own->storing_lists |= list_bit(s, node->list);
        s->has_store = true;
        return;
    }
    s->loop_stores = false;
    if (loop)
        ir_walk(loop->body, find_store, s);
    s->is_blocked |= loop && !s->loop_stores; /* it may be waiting for another thread */
    s->pays |= s->has_store || (s->loading_list && s->loading_list != node->list);
    s->loading_list = node->list;
    own->is_loaded = true;
}

static void survey_node(ir_node *node, void *context)
{
    stretch *s = context;
    if (s->is_blocked)
        return;
    if (!touches(node, s->memory)) {
        s->is_blocked = node->op == IR_BREAK ? !loop_holds(s->statement, node->target)
                                             : ir_op_has(node->op, IR_TRAIT_EFFECT) && !ir_is_access(node) &&
                                                   !node->body && node->op != IR_CLEAR && node->op != IR_TALLY;
        return;
    }
    if (!s->index) {
        s->index = node->args[IR_INDEX];
        s->enable = node->args[IR_ENABLE];
        s->location = node->location;
    }
    bool is_same_element =
        node->memory == s->memory && node->args[IR_INDEX] == s->index && node->args[IR_ENABLE] == s->enable;
    s->is_blocked = !can_keep(node) || !is_same_element || loop_holds(s->statement, s->index) ||
                    loop_holds(s->statement, s->enable);
    s->last = s->statement;
    if (!s->is_blocked)
        survey_access(s, node);
}

static void visit(ir_node *statement, void (*visit_node)(ir_node *node, void *context), stretch *s)
{
    s->statement = statement;
    visit_node(statement, s);
    IR_FOR_EACH_ARM (arm, statement)
        ir_walk(arm, visit_node, s);
}

/* ---- Rewriting ---- */

static ir_node *access_word(const stretch *s, ir_builder *b, uint32_t i, ir_node *value)
{
    ir_node *args[] = {s->index, ir_int(b, 4 * i), s->enable, value};
    return ir_access(b, value ? IR_STORE : IR_LOAD, s->memory, args);
}

/* Words that are stored in the same places change together, and so can be stored together. */
static void load_words(stretch *s, ir_builder *b)
{
    ir_node *exists = ir_binary(b, IR_ULT, s->index, ir_count(b, s->memory, NULL));
    s->is_inside = ir_binary(b, IR_AND, exists, s->enable);
    for (word *own = s->words; own < s->words + MAX_WORDS; own++) {
        if (!own->is_loaded && !own->storing_lists)
            continue;
        own->value = ir_variable_create(s->kernel, IR_I32);
        ir_set(b, own->value, own->is_loaded ? access_word(s, b, (uint32_t)(own - s->words), NULL) : ir_int(b, 0));
        for (const word *earlier = s->words; earlier < own; earlier++)
            own->is_changed = earlier->storing_lists == own->storing_lists ? earlier->is_changed : own->is_changed;
        if (own->storing_lists && !own->is_changed)
            ir_set(b, own->is_changed = ir_variable_create(s->kernel, IR_BOOL), ir_bool(b, false));
    }
}

static void store_words(stretch *s, ir_builder *b)
{
    for (uint32_t first = 0; first < MAX_WORDS; first++) {
        ir_variable *is_changed = s->words[first].is_changed;
        if (!is_changed)
            continue;
        ir_builder arm = {s->kernel, ir_unary(b, IR_IF, ir_get(b, is_changed))->body, NULL, b->location};
        for (uint32_t i = first; i < MAX_WORDS; i++) {
            if (s->words[i].is_changed != is_changed)
                continue;
            access_word(s, &arm, i, ir_get(&arm, s->words[i].value));
            s->words[i].is_changed = NULL;
        }
    }
}

static void rewrite_node(ir_node *node, void *context)
{
    stretch *s = context;
    if (!touches(node, s->memory))
        return;
    word *own = word_of(s, node);
    ir_builder b = {s->kernel, node->list, node, node->location};
    if (node->op == IR_STORE) {
        ir_set(&b, own->value, node->args[IR_VALUE]);
        ir_set(&b, own->is_changed, ir_bool(&b, true));
        own->is_stored = true;
        ir_remove(node);
        return;
    }
    /* What was stored outside the memory reads back as zero. */
    node->args[0] = own->is_stored || find_loop(s, node) ? s->is_inside : ir_bool(&b, true);
    node->args[1] = ir_get(&b, own->value);
    node->args[2] = ir_int(&b, 0);
    node->op = IR_SELECT;
}

static void rewrite(stretch *s)
{
    ir_list *list = s->first->list;
    ir_node *end = s->last->next;
    load_words(s, &(ir_builder){s->kernel, list, s->first, s->location});
    for (ir_node *statement = s->first; statement != end; statement = statement->next)
        visit(statement, rewrite_node, s);
    store_words(s, &(ir_builder){s->kernel, list, end, s->location});
}

/* The longest that starts at the statement. */
static stretch find_stretch(ir_kernel *kernel, ir_memory *memory, ir_node *first)
{
    stretch found = {.kernel = kernel, .memory = memory, .first = first}, longer = found;
    for (ir_node *statement = first; statement; statement = statement->next) {
        visit(statement, survey_node, &longer);
        if (longer.is_blocked || !longer.index)
            break;
        if (longer.last == statement)
            found = longer;
    }
    return found;
}

static bool keep_in_list(ir_kernel *kernel, ir_memory *memory, ir_list *list)
{
    bool changed = false;
    for (ir_node *node = list->first, *end; node; node = end) {
        stretch s = node->body || touches(node, memory) ? find_stretch(kernel, memory, node) : (stretch){0};
        end = s.last ? s.last->next : node->next;
        if (s.pays)
            rewrite(&s);
        changed |= s.pays;
        for (; !s.pays && node != end; node = node->next) {
            IR_FOR_EACH_ARM (arm, node)
                changed |= keep_in_list(kernel, memory, arm);
        }
    }
    return changed;
}

bool ir_keep_elements(ir_kernel *kernel)
{
    bool changed = false;
    for (uint32_t id = 0, count = 0; id < kernel->memories.count && count < MAX_MEMORIES; id++) {
        ir_memory *memory = kernel->memories.items[id];
        if (memory->space == IR_SPACE_DEVICE && memory->is_written) {
            changed |= keep_in_list(kernel, memory, kernel->body);
            count++;
        }
    }
    return changed;
}
