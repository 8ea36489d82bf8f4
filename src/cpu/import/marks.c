/* marks.c: what the checker, printf and the trace need to know of the source: places, names and types. */
#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <string.h>

#include "base/scalar.h"
#include "cpu/import/importer.h"

enum { MAX_SCALARS_TRACED = 64, MAX_WORDS_RECORDED = 512, WORDS_PER_MARK = 32 };

static void add_mark(importer *im, ir_mark mark, ir_node *const *args, uint32_t arg_count)
{
    ir_node **visible = ARENA_ARRAY(im->memory, ir_node *, arg_count);
    for (uint32_t i = 0; i < arg_count; i++)
        visible[i] = import_visible(im, args[i]);
    ir_build(&im->b, IR_MARK, IR_VOID, visible, arg_count)->mark = arena_copy(im->memory, &mark, sizeof mark);
}

void import_mark(importer *im, ir_mark_kind kind, const char *label, ir_node *const *args, uint32_t arg_count,
                 const treadle_scalar *scalars)
{
    if (im->options->is_checked)
        add_mark(im, (ir_mark){.kind = kind, .text = label, .scalars = scalars}, args, arg_count);
}

static bool has_line_mark(const importer *im, const ir_location *location)
{
    for (const ir_node *node = im->b.list->last; node; node = node->previous) {
        if (node->op == IR_MARK && node->mark->kind == IR_MARK_LINE)
            return node->location->line == location->line && node->location->path == location->path;
    }
    /* A line that opens a branch goes on inside it, but each trip of a loop starts its lines again. */
    const ir_node *parent = im->b.list->parent;
    while (parent && parent->op == IR_BLOCK && !parent->previous)
        parent = parent->list->parent;
    return parent && parent->op != IR_LOOP && parent->location->line == location->line &&
           parent->location->path == location->path;
}

const ir_location *import_locate(importer *im, uint32_t file, uint32_t line, uint32_t column)
{
    ir_location *location = arena_copy(im->memory, im->b.location, sizeof *location);
    location->path = spirv_string(&im->module, file);
    location->line = line;
    location->column = column;
    return location;
}

void import_line(importer *im, uint32_t file, uint32_t line, uint32_t column)
{
    im->b.location = import_locate(im, file, line, column);
    bool only_declares = im->now[1].opcode == SpvOpVariable;
    if (im->options->marks_lines && line && !only_declares && !has_line_mark(im, im->b.location))
        import_mark(im, IR_MARK_LINE, NULL, NULL, 0, NULL);
}

static treadle_scalar scalar_of(const import_type *type)
{
    treadle_number_kind kind = type->scalar == IR_BOOL ? TREADLE_NUMBER_BOOL
                               : type->is_real         ? TREADLE_NUMBER_REAL
                               : type->is_signed       ? TREADLE_NUMBER_SIGNED
                                                       : TREADLE_NUMBER_UNSIGNED;
    treadle_scalar found = TREADLE_SCALAR_UINT;
    scalar_find(kind, type->bits / 8, &found);
    return found;
}

/* A mark carries the bits that the shader sees. */
static ir_node *shown_bits(importer *im, const import_type *type, ir_node *x)
{
    if (is_half(type))
        import_to_bits(im, type, x, &x);
    return x;
}

void import_mark_assignment(importer *im, const import_pointer *pointer, ir_node *const *scalars)
{
    uint32_t count = pointer->type->scalar_count;
    if (!pointer->name || count > MAX_SCALARS_TRACED)
        return;
    const import_type **leaves = import_leaves(im, pointer->type);
    treadle_scalar *kinds = ARENA_ARRAY(im->memory, treadle_scalar, count);
    ir_node *args[2 + MAX_SCALARS_TRACED] = {pointer->index, pointer->offset}, **shown = args + 2;
    for (uint32_t i = 0; i < count; i++) {
        shown[i] = shown_bits(im, leaves[i], scalars[i]);
        kinds[i] = scalar_of(leaves[i]);
    }
    const ir_memory *memory = pointer->slots ? NULL : pointer->memory;
    add_mark(im, (ir_mark){.kind = IR_MARK_ASSIGN, .text = pointer->name, .scalars = kinds, .memory = memory},
             memory ? args : shown, memory ? 2 + count : count);
}

void import_name_variable(importer *im, import_pointer *pointer, const char *name, bool is_global)
{
    if (!im->options->marks_variables)
        return;
    pointer->named = ARENA_MAKE(im->memory, ir_named, name, import_describe_type(im, pointer->type),
                                is_global ? NULL : im->b.location);
    pointer->named_offset = integer(im, 0);
}

void import_mark_variable(importer *im, ir_mark_kind kind, const import_pointer *pointer, ir_node *const *scalars)
{
    if (!pointer->named)
        return;
    ir_mark mark = {.kind = kind, .named = pointer->named, .size_bytes = pointer->type->packed_bytes};
    if (kind != IR_MARK_WRITE || mark.size_bytes > 4 * MAX_WORDS_RECORDED) {
        mark.kind = kind == IR_MARK_READ ? kind : IR_MARK_FORGET;
        add_mark(im, mark, &pointer->named_offset, 1);
        return;
    }
    ir_node *args[2 + WORDS_PER_MARK];
    for (uint32_t i = 0, count = 0, done = 0; i < pointer->type->scalar_count; i++) {
        count += import_to_words(im, scalars[i], args + 1 + count);
        if (count < WORDS_PER_MARK && i + 1 < pointer->type->scalar_count)
            continue;
        args[0] = with_integer(im, IR_ADD, pointer->named_offset, 4 * done);
        add_mark(im, mark, args, 1 + count);
        done += count;
        count = 0;
    }
}

void import_mark_argument(importer *im, const import_pointer *pointer, ir_node *const *scalars)
{
    const ir_location *inside = im->b.location;
    im->b.location = inside->caller ? inside->caller : inside;
    import_mark_variable(im, IR_MARK_WRITE, pointer, scalars);
    im->b.location = inside;
}

void import_mark_parameter(importer *im, uint32_t parameter)
{
    const import_value *value = &im->ids[parameter].value;
    const char *name = spirv_name(&im->module, parameter);
    ir_named *named = value->pointer ? value->pointer->named : NULL;
    if (!name)
        return;
    if (!value->pointer && value->scalars) {
        import_pointer copy = {.type = value->type};
        import_name_variable(im, &copy, name, false);
        import_mark_argument(im, &copy, value->scalars);
    } else if (!named || named->type->size_bytes != value->pointer->type->packed_bytes) {
        return;
    } else if (named->name) {
        add_mark(im, (ir_mark){.kind = IR_MARK_ALIAS, .text = name, .named = named}, NULL, 0);
    } else {
        named->name = name;
        named->location = im->b.location;
    }
}

static void mark_print(importer *im)
{
    ARRAY(ir_node *) args = {0};
    ARRAY(treadle_scalar) kinds = {0};
    for (uint32_t at = 6; at < im->now->word_count; at++) {
        const import_value *value = operand(im, at);
        const import_type **leaves = import_leaves(im, value->type);
        for (uint32_t i = 0; i < value->type->scalar_count; i++) {
            ARRAY_PUSH(im->memory, args, shown_bits(im, leaves[i], value->scalars[i]));
            ARRAY_PUSH(im->memory, kinds, scalar_of(leaves[i]));
        }
    }
    const char *format = spirv_string(&im->module, word(im, 5));
    import_mark(im, IR_MARK_PRINT, format ? format : "", args.items, args.count, kinds.items);
}

static void mark_assertion(importer *im)
{
    static const treadle_scalar kind = TREADLE_SCALAR_BOOL;
    const import_value *condition = operand(im, 5);
    const char *spelling = spirv_string(&im->module, word(im, 6));
    if (condition->type->scalar != IR_BOOL)
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: an assertion's condition is not a bool");
    import_mark(im, IR_MARK_ASSERT, spelling ? spelling : "", condition->scalars, 1, &kind);
}

static void mark_uniform(importer *im)
{
    const char *array = spirv_string(&im->module, word(im, 6));
    if (!array || operand(im, 5)->type->kind != SpvOpTypeInt)
        import_refuse(im, KIND_SPIRV, "this is not valid SPIR-V: an array's index is not an integer");
    import_mark_uniform(im, array, word_operand(im, 5));
}

static void read_debug_line(importer *im)
{
    uint32_t line = 0, column = 0;
    spirv_constant(&im->module, word(im, 6), &line);
    spirv_constant(&im->module, word(im, 8), &column);
    import_line(im, spirv_word(spirv_definition(&im->module, word(im, 5)), 5), line, column);
}

void import_non_semantic(importer *im, const char *set)
{
    uint32_t instruction = word(im, 4);
    if (strcmp(set, "NonSemantic.DebugPrintf") == 0 && instruction == NonSemanticDebugPrintfDebugPrintf)
        mark_print(im);
    else if (strcmp(set, PROGRAM_ASSERT_SET) == 0 && instruction == PROGRAM_ASSERT_INSTRUCTION)
        mark_assertion(im);
    else if (strcmp(set, PROGRAM_ASSERT_SET) == 0 && instruction == PROGRAM_UNIFORM_INSTRUCTION)
        mark_uniform(im);
    else if (strcmp(set, "NonSemantic.Shader.DebugInfo.100") == 0 &&
             instruction == NonSemanticShaderDebugInfo100DebugLine)
        read_debug_line(im);
}

static void describe_members(importer *im, const import_type *type, treadle_type *described)
{
    const treadle_member **members = ARENA_ARRAY(im->memory, const treadle_member *, type->length);
    for (uint32_t i = 0, offset = 0; i < type->length; offset += type->members[i++]->packed_bytes) {
        const char *name = spirv_member_name(&im->module, type->id, i);
        name = name ? name : arena_format(im->memory, "member%u", i);
        members[i] = ARENA_MAKE(im->memory, treadle_member, name, import_describe_type(im, type->members[i]),
                                .offset_bytes = offset);
    }
    described->members = members;
    described->member_count = type->length;
}

const treadle_type *import_describe_type(importer *im, const import_type *type)
{
    import_spend(im, sizeof(treadle_type) / sizeof(ir_node *));
    import_type held = *type;
    held.bits = MAX(type->bits, 32);
    treadle_type *described =
        ARENA_MAKE(im->memory, treadle_type, .name = "", .size_bytes = type->packed_bytes,
                   .scalar_count = type->scalar_count, .scalar = scalar_of(&held), .rows = 1,
                   .columns = MAX(type->length, 1), .stride_bytes = type->element ? type->element->packed_bytes : 0);
    if (type->kind == SpvOpTypeVector) {
        described->shape = TREADLE_SHAPE_VECTOR;
    } else if (type->kind == SpvOpTypeMatrix) {
        /* What SPIR-V calls columns are HLSL's rows. */
        described->shape = TREADLE_SHAPE_MATRIX;
        described->row_major = !im->is_glsl;
        described->rows = im->is_glsl ? type->element->length : type->length;
        described->columns = type->scalar_count / described->rows;
    } else if (type->kind == SpvOpTypeArray) {
        described->shape = TREADLE_SHAPE_ARRAY;
        described->element = import_describe_type(im, type->element);
        described->element_count = type->length;
    } else if (type->kind == SpvOpTypeStruct) {
        described->shape = TREADLE_SHAPE_STRUCT;
        described->name = spirv_name(&im->module, type->id) ? spirv_name(&im->module, type->id) : "";
        describe_members(im, type, described);
    }
    return described;
}
