/* flow.c: SPIR-V's structured control flow as a tree. While a construct is open, the labels that lead out of it stand
 * for a BREAK; a branch to any other label imports that block in place. Phis and results become variables. */
#include <stdlib.h>
#include <string.h>

#include "cpu/import/importer.h"
#include "spirv/flow_graph.h"

typedef struct import_label {
    ir_node *exit;               /* what a branch here leaves, while that is open */
    struct switch_case *case_of; /* set while its switch is open */
    bool is_reached, is_imported;
} import_label;

typedef ARRAY(uint64_t) literals;

typedef struct switch_case {
    uint32_t label;
    ir_node *block;
    literals own;
    bool is_default;
    struct switch_case *next; /* which it falls into */
    bool follows_another;
    struct switch_state *owner;
} switch_case;

typedef struct switch_state {
    ir_node *selector;
    literals all;
    ir_variable *has_fallen;
    switch_case *current;
} switch_state;

typedef struct import_frame {
    uint32_t number;
    ir_node *block;
    import_cell *results;
    struct import_frame *caller;
} import_frame;

static void import_blocks(importer *im, uint32_t label);

static import_label *find_label(importer *im, uint32_t id)
{
    import_id *known = &im->ids[id];
    if (known->frame != im->frame->number)
        known->label = ARENA_NEW(im->memory, import_label);
    known->frame = im->frame->number;
    return known->label;
}

/* ---- Values that arrive by several ways ---- */

static import_cell *create_variables(importer *im, const import_type *type)
{
    const import_type **leaves = import_leaves(im, type);
    import_cell *variables = ARENA_ARRAY(im->memory, import_cell, type->scalar_count);
    for (uint32_t i = 0; i < type->scalar_count; i++)
        variables[i] = import_create_cell(im, leaves[i]);
    return variables;
}

static void set_variables(importer *im, const import_cell *variables, uint32_t id)
{
    const import_value *value = import_find_value(im, id);
    for (uint32_t i = 0; i < value->type->scalar_count; i++)
        import_set(im, variables[i], value->scalars[i]);
}

static void get_variables(importer *im, const import_cell *variables)
{
    ir_node **out = import_result(im);
    for (uint32_t i = 0; i < result_type(im)->scalar_count; i++)
        out[i] = import_get(im, variables[i]);
}

static import_cell *phi_variables(importer *im, const spirv_instruction *phi)
{
    import_id *known = &im->ids[phi->result];
    if (known->frame != im->frame->number)
        known->phi = create_variables(im, import_find_type(im, phi->type));
    known->frame = im->frame->number;
    return known->phi;
}

static void set_phis(importer *im, uint32_t from, uint32_t to)
{
    const spirv_instruction *each = spirv_definition(&im->module, to) + 1;
    for (; each->opcode == SpvOpPhi || each->opcode == SpvOpLine || each->opcode == SpvOpNoLine ||
           each->opcode == SpvOpExtInst;
         each++) {
        import_spend(im, each->word_count / 16 + 1);
        for (uint32_t i = 3; each->opcode == SpvOpPhi && i + 1 < each->word_count; i += 2) {
            if (each->words[i + 1] == from)
                set_variables(im, phi_variables(im, each), each->words[i]);
        }
    }
}

/* ---- Branches. Those that give a label give the block to go on with in the same list, or 0 ---- */

static bool leads_out(importer *im, uint32_t label)
{
    return find_label(im, label)->exit || find_label(im, label)->case_of;
}

static void take_edge(importer *im, uint32_t from, uint32_t to)
{
    uint32_t counter = im->options->counted ? flow_graph_counter(im->options->counted, from, to) : 0;
    if (counter)
        ir_build(&im->b, IR_TALLY, IR_VOID, NULL, 0)->bits = counter;
    set_phis(im, from, to);
}

static uint32_t branch(importer *im, uint32_t from, uint32_t to)
{
    import_label *label = find_label(im, to);
    take_edge(im, from, to);
    label->is_reached = true;
    if (label->exit) {
        ir_break(&im->b, label->exit);
    } else if (label->case_of) {
        switch_state *owner = label->case_of->owner;
        owner->current->next = label->case_of;
        label->case_of->follows_another = true;
        ir_set(&im->b, owner->has_fallen, ir_bool(&im->b, true));
        ir_break(&im->b, owner->current->block);
    } else {
        return to;
    }
    return 0;
}

static uint32_t branch_conditionally(importer *im, uint32_t from, const spirv_instruction *instruction)
{
    ir_node *condition = import_find_value(im, spirv_word(instruction, 1))->scalars[0];
    uint32_t yes = spirv_word(instruction, 2), no = spirv_word(instruction, 3);
    if (yes == no || condition->op == IR_CONSTANT)
        return branch(im, from, yes == no || condition->bits ? yes : no);

    /* An arm never runs off its end, so the other can follow the IF, and a chain of else-ifs nests half as deep. */
    bool nests_no = leads_out(im, no) && !leads_out(im, yes);
    const ir_location *location = im->b.location;
    ir_node *node = import_emit(im, IR_IF, IR_VOID, &condition, 1);
    import_enter(im, nests_no ? node->otherwise : node->body);
    import_blocks(im, branch(im, from, nests_no ? no : yes));
    import_leave(im);
    im->b.location = location;
    return branch(im, from, nests_no ? yes : no);
}

/* A BLOCK or LOOP that a branch to `label` leaves. */
typedef struct construct {
    uint32_t id;
    import_label *label, saved;
} construct;

static construct begin_construct(importer *im, ir_op op, uint32_t id)
{
    import_label *label = find_label(im, id);
    construct begun = {id, label, *label};
    *label = (import_label){.exit = import_begin(im, op, NULL), .is_imported = label->is_imported};
    return begun;
}

static uint32_t end_construct(importer *im, const construct *open)
{
    bool is_reached = open->label->is_reached;
    import_leave(im);
    *open->label = open->saved;
    return is_reached ? branch(im, 0, open->id) : 0;
}

/* Each case makes its own tests, or a long switch would hold all their results at once. */
static ir_node *is_among(importer *im, ir_node *x, const literals *set)
{
    ir_node *any = ir_bool(&im->b, false);
    for (uint32_t first = 0, count; first < set->count; first += count) {
        for (count = 1; first + count < set->count && set->items[first + count] - set->items[first] == count;)
            count++;
        ir_node *lowest = ir_constant(im->b.kernel, x->type, set->items[first]);
        any = binary(im, IR_OR, any,
                     set->count == 1 ? binary(im, IR_EQ, x, lowest)
                                     : binary(im, IR_ULT, binary(im, IR_SUB, x, lowest),
                                              ir_constant(im->b.kernel, x->type, count)));
    }
    return any;
}

static void import_case(importer *im, uint32_t from, switch_case *each)
{
    const ir_list *region = im->region;
    each->owner->current = each;
    each->block = import_begin(im, IR_BLOCK, NULL);
    im->region = each->block->body;
    ir_node *condition = is_among(im, each->owner->selector, &each->own);
    if (each->is_default)
        condition = binary(im, IR_OR, condition, invert(im, is_among(im, each->owner->selector, &each->owner->all)));
    import_begin(im, IR_IF, condition);
    take_edge(im, from, each->label);
    import_leave(im);

    import_begin(im, IR_IF, binary(im, IR_OR, condition, ir_get(&im->b, each->owner->has_fallen)));
    import_blocks(im, find_label(im, each->label)->exit ? branch(im, 0, each->label) : each->label);
    import_leave(im);
    import_leave(im);
    im->region = region;
}

/* Cases that fall into one another, and the bounds of the selectors that reach them. */
typedef struct case_chain {
    switch_case *first;
    uint64_t lowest, highest;
} case_chain;

enum { FLAT_CHAINS = 8, CHAIN_PARTS = 4 };

static case_chain measure_chain(switch_case *first)
{
    case_chain chain = {first, UINT64_MAX, 0};
    for (const switch_case *each = first; each; each = each->next) {
        for (uint32_t i = 0; i < each->own.count; i++)
            chain = (case_chain){first, MIN(chain.lowest, each->own.items[i]), MAX(chain.highest, each->own.items[i])};
        if (each->is_default)
            return (case_chain){first, 0, UINT64_MAX};
    }
    return chain;
}

/* The default's comes last. */
static int compare_chains(const void *a, const void *b)
{
    const case_chain *x = a, *y = b;
    return (x->highest > y->highest) - (x->highest < y->highest);
}

/* A long switch becomes a shallow tree of ranges. */
static void place_chains(importer *im, ir_node *selector, const case_chain *chains, uint32_t count)
{
    uint32_t part = count <= FLAT_CHAINS ? 1 : (count + CHAIN_PARTS - 1) / CHAIN_PARTS;
    for (uint32_t first = 0, size; first < count; first += size) {
        size = MIN(part, count - first);
        size -= size > 1 && chains[first + size - 1].highest == UINT64_MAX;
        uint64_t lowest = UINT64_MAX, highest = chains[first + size - 1].highest;
        for (uint32_t i = 0; i < size; i++)
            lowest = MIN(lowest, chains[first + i].lowest);
        for (switch_case *each = chains[first].first; each && size == 1; each = each->next) {
            ir_remove(each->block);
            ir_insert(im->b.list, NULL, each->block);
        }
        if (size == 1)
            continue;
        ir_node *offset = binary(im, IR_SUB, selector, ir_constant(im->b.kernel, selector->type, lowest));
        import_begin(im, IR_IF,
                     binary(im, IR_ULE, offset, ir_constant(im->b.kernel, selector->type, highest - lowest)));
        place_chains(im, selector, chains + first, size);
        import_leave(im);
    }
}

/* The cases stand side by side, each right after any that falls into it. */
static void import_switch(importer *im, uint32_t from, const spirv_instruction *instruction)
{
    const import_value *selector = import_find_value(im, spirv_word(instruction, 1));
    uint32_t literal_words = is_long(selector->type) ? 2 : 1;
    switch_state state = {selector->scalars[0], .has_fallen = ir_variable_create(im->b.kernel, IR_BOOL)};
    switch_case *cases = ARENA_ARRAY(im->memory, switch_case, instruction->word_count / 2);
    uint32_t count = 0;
    ir_set(&im->b, state.has_fallen, ir_bool(&im->b, false));
    for (uint32_t at = 3; at <= instruction->word_count; at += literal_words + 1) {
        bool is_default = at == instruction->word_count;
        uint32_t id = spirv_word(instruction, is_default ? 2 : at + literal_words);
        uint64_t literal = spirv_word(instruction, at) | (uint64_t)spirv_word(instruction, at + 1) << 32;
        literal &= UINT64_MAX >> (64 - selector->type->bits);
        import_label *label = find_label(im, id);
        if (!label->case_of || label->case_of->owner != &state) {
            cases[count] = (switch_case){.label = id, .owner = &state};
            label->case_of = &cases[count++];
        }
        label->case_of->is_default |= is_default;
        if (!is_default) {
            ARRAY_PUSH(im->memory, label->case_of->own, literal);
            ARRAY_PUSH(im->memory, state.all, literal);
        }
    }

    const ir_location *location = im->b.location;
    for (uint32_t i = 0; i < count; i++, im->b.location = location)
        import_case(im, from, &cases[i]);
    case_chain *chains = ARENA_ARRAY(im->memory, case_chain, count);
    uint32_t chain_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        find_label(im, cases[i].label)->case_of = NULL;
        if (!cases[i].follows_another)
            chains[chain_count++] = measure_chain(&cases[i]);
    }
    if (chain_count > FLAT_CHAINS)
        qsort(chains, chain_count, sizeof *chains, compare_chains);
    place_chains(im, state.selector, chains, chain_count);
    ir_break(&im->b, im->b.list->parent);
}

static uint32_t import_terminator(importer *im, uint32_t from, const spirv_instruction *instruction)
{
    switch (instruction->opcode) {
    case SpvOpBranch: return branch(im, from, spirv_word(instruction, 1));
    case SpvOpBranchConditional: return branch_conditionally(im, from, instruction);
    case SpvOpReturnValue: set_variables(im, im->frame->results, spirv_word(instruction, 1)); break;
    case SpvOpReturn:
    case SpvOpUnreachable: break;
    default: import_refuse_opcode(im, instruction->opcode);
    }
    ir_break(&im->b, im->frame->block);
    return 0;
}

/* ---- Blocks ---- */

static bool is_terminator(SpvOp opcode)
{
    return (opcode >= SpvOpBranch && opcode <= SpvOpUnreachable) || opcode == SpvOpTerminateInvocation ||
           opcode == SpvOpFunctionEnd;
}

/* Imports a block's instructions, and what follows it up to its selection's merge. */
static uint32_t import_block(importer *im, uint32_t label)
{
    const spirv_instruction *each = spirv_definition(&im->module, label) + 1;
    uint32_t merge = 0;
    for (; !is_terminator(each->opcode); each++) {
        im->now = each;
        import_spend(im, 1);
        if (each->opcode == SpvOpPhi)
            get_variables(im, phi_variables(im, each));
        else if (each->opcode == SpvOpSelectionMerge)
            merge = spirv_word(each, 1);
        else if (each->opcode != SpvOpLoopMerge)
            import_instruction(im);
    }
    if (!merge)
        return import_terminator(im, label, each);

    construct selection = begin_construct(im, IR_BLOCK, merge);
    if (each->opcode == SpvOpSwitch)
        import_switch(im, label, each);
    else
        import_blocks(im, import_terminator(im, label, each));
    return end_construct(im, &selection);
}

static uint32_t import_loop(importer *im, uint32_t header, const spirv_instruction *merge)
{
    const ir_list *region = im->region;
    uint32_t continuing = spirv_word(merge, 2), control = spirv_word(merge, 3);
    construct loop = begin_construct(im, IR_LOOP, spirv_word(merge, 1));
    const spirv_instruction *line = merge;
    while (line->opcode != SpvOpLine && line->opcode != SpvOpLabel)
        line--;
    if (line->opcode == SpvOpLine)
        loop.label->exit->location = import_locate(im, spirv_word(line, 1), spirv_word(line, 2), spirv_word(line, 3));
    loop.label->exit->bits = control & SpvLoopControlUnrollMask       ? IR_LOOP_UNROLL
                             : control & SpvLoopControlDontUnrollMask ? IR_LOOP_KEEP
                                                                      : 0;
    im->region = im->b.list;
    construct trip = begin_construct(im, IR_BLOCK, header);
    if (continuing == header) {
        import_blocks(im, import_block(im, header));
    } else {
        construct body = begin_construct(im, IR_BLOCK, continuing);
        import_blocks(im, import_block(im, header));
        import_blocks(im, end_construct(im, &body));
    }
    import_leave(im);
    *trip.label = trip.saved;
    im->region = region;
    return end_construct(im, &loop);
}

static void import_blocks(importer *im, uint32_t label)
{
    while (label) {
        if (find_label(im, label)->is_imported)
            import_refuse(im, KIND_UNSUPPORTED, "the control flow at block %%%u is not structured", label);
        find_label(im, label)->is_imported = true;
        const spirv_instruction *each = spirv_definition(&im->module, label);
        while (each->opcode != SpvOpLoopMerge && !is_terminator(each->opcode))
            each++;
        label = each->opcode == SpvOpLoopMerge ? import_loop(im, label, each) : import_block(im, label);
    }
}

/* ---- Calls ---- */

bool import_in_entry_point(const importer *im)
{
    return !im->frame->caller;
}

void import_call(importer *im, uint32_t function, const spirv_instruction *call)
{
    const spirv_instruction *each = spirv_definition(&im->module, function);
    const import_type *type = import_find_type(im, each->type);
    for (uint32_t argument = 4; each->opcode != SpvOpLabel; each++) {
        if (each->opcode == SpvOpFunctionEnd)
            import_refuse(im, KIND_UNSUPPORTED, "a function that is called has no body");
        if (each->opcode == SpvOpFunctionParameter && call)
            im->ids[each->result].value = *import_find_value(im, spirv_word(call, argument++));
    }

    const ir_location *location = im->b.location;
    const char *name = spirv_name(&im->module, function);
    ir_location *inside = ARENA_NEW(im->memory, ir_location);
    /* glslang's names carry the parameters' types after a bracket. */
    inside->function = name ? arena_substring(im->memory, name, strcspn(name, "(")) : NULL;
    inside->caller = location;
    im->b.location = inside;

    import_frame frame = {++im->frame_count, import_begin(im, IR_BLOCK, NULL), create_variables(im, type), im->frame};
    im->frame = &frame;
    for (const spirv_instruction *at = spirv_definition(&im->module, function); at < each; at++) {
        if (at->opcode == SpvOpFunctionParameter && im->options->marks_variables)
            import_mark_parameter(im, at->result);
    }
    import_blocks(im, each->result);
    import_leave(im);
    im->frame = frame.caller;
    im->b.location = location;
    im->now = call;
    if (call)
        get_variables(im, frame.results);
}
