/* emit.c: builds nodes for the rest of the importer. SPIR-V lets a value be used wherever it dominates, and the IR only
 * inside its own list, so one that is wanted outside is carried there by a variable. Constants are folded at once,
 * since the code for a table, a power or a texture's level depends on knowing them. */
#include <string.h>

#include "cpu/import/importer.h"
#include "spirv/opcodes.h"
#include "spirv/tools.h"

void import_refuse(importer *im, diagnostic_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(im->memory, format, arguments);
    va_end(arguments);

    const ir_location *at = im->b.location;
    const program *owner = im->source->program;
    treadle_location where = {.file = owner->desc.path};
    if (at && at->path)
        where = program_locate(owner, im->memory, at->path, at->line, at->column);
    report_error(im->error, kind, &where, "%s", message);
    longjmp(im->on_refusal, 1);
}

void import_refuse_opcode(importer *im, SpvOp opcode)
{
    const char *feature = spirv_excluded_feature(opcode);
    if (feature)
        import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support %s", feature);
    import_refuse(im, KIND_UNSUPPORTED, "the CPU device does not support SPIR-V's Op%s",
                  spirv_tools_opcode_name(opcode));
}

void import_spend(importer *im, uint32_t work)
{
    im->work += MIN(work, IMPORT_WORK_LIMIT);
    if (im->work >= IMPORT_WORK_LIMIT || im->b.kernel->node_count > IMPORT_NODE_LIMIT)
        import_refuse(im, KIND_TOO_LARGE, "with its calls inlined, '%s' passes the limit of %d operations",
                      im->source->info.name, IMPORT_NODE_LIMIT);
}

static bool is_visible(const ir_node *node)
{
    return node->op == IR_CONSTANT || node->list->is_open;
}

ir_node *import_visible(importer *im, ir_node *node)
{
    if (is_visible(node))
        return node;
    ir_variable *carrier = map_get(&im->escapes, &node->id, sizeof node->id);
    if (!carrier) {
        carrier = ir_variable_create(im->b.kernel, node->type);
        map_put(im->memory, &im->escapes, &node->id, sizeof node->id, carrier);
        ir_set(&(ir_builder){im->b.kernel, node->list, node->next, node->location}, carrier, node);
    }
    return ir_get(&im->b, carrier);
}

static bool is_identity(ir_op op, const ir_node *node)
{
    switch (op) {
    case IR_ADD:
    case IR_OR:
    case IR_SHL:
    case IR_USHR:
    case IR_SSHR: return ir_is_constant(node, 0);
    case IR_MUL: return ir_is_constant(node, 1);
    case IR_AND: return ir_is_constant(node, node->type == IR_BOOL ? 1 : UINT32_MAX);
    default: return false;
    }
}

static ir_node *find_equal(ir_op op, ir_node *const *args, uint32_t arg_count)
{
    if (op == IR_SELECT && args[0]->op == IR_CONSTANT)
        return args[args[0]->bits ? 1 : 2];
    if (op == IR_BITCAST && args[0]->op == IR_BITCAST)
        return args[0]->args[0];
    if ((op == IR_DOUBLE_LOW || op == IR_DOUBLE_HIGH) && args[0]->op == IR_MAKE_DOUBLE)
        return args[0]->args[op == IR_DOUBLE_HIGH];
    if (arg_count == 2 && is_identity(op, args[1]))
        return args[0];
    return arg_count == 2 && ir_op_has(op, IR_TRAIT_SWAP) && is_identity(op, args[0]) ? args[1] : NULL;
}

ir_node *import_emit(importer *im, ir_op op, ir_type type, ir_node *const *args, uint32_t arg_count)
{
    if (ir_op_has(op, IR_TRAIT_INTEGER) && (args[0]->type == IR_F64 || args[arg_count - 1]->type == IR_F64))
        return long_operate(im, op, args[0], arg_count > 1 ? args[1] : NULL);
    if (im->keeps_denormals && ir_op_has(op, IR_TRAIT_FLUSH))
        return import_keeping_denormals(im, op, type, args, arg_count);
    ir_node *equal = find_equal(op, args, arg_count);
    if (equal)
        return equal;

    ir_node *visible[3];
    uint64_t bits[3] = {0};
    bool is_constant = ir_op_has(op, IR_TRAIT_PURE);
    for (uint32_t i = 0; i < arg_count; i++) {
        visible[i] = import_visible(im, args[i]);
        bits[i] = args[i]->bits;
        is_constant &= args[i]->op == IR_CONSTANT;
    }
    ir_node *node = ir_build(&im->b, op, type, visible, arg_count);
    /* The checker knows a raw buffer's address by this shift. */
    bool may_be_misaligned = im->options->is_checked && op == IR_USHR && bits[1] == 2 && bits[0] % 4;
    if (!is_constant || may_be_misaligned)
        return node;
    ir_remove(node);
    return ir_constant(im->b.kernel, node->type, ir_evaluate(op, node->type, args[0]->type, bits));
}

void import_enter(importer *im, ir_list *list)
{
    if (++im->depth >= IR_MAX_DEPTH)
        import_refuse(im, KIND_TOO_LARGE, "branches, loops and calls nest past the CPU device's limit of %d levels",
                      IR_MAX_DEPTH);
    im->b.list = list;
    list->is_open = true;
}

void import_leave(importer *im)
{
    im->depth--;
    im->b.list->is_open = false;
    im->b.list = im->b.list->parent->list;
}

ir_node *import_begin(importer *im, ir_op op, ir_node *condition)
{
    ir_node *node = import_emit(im, op, IR_VOID, &condition, condition != NULL);
    import_enter(im, node->body);
    return node;
}

void import_end_loop(importer *im, ir_node *loop, ir_node *is_done)
{
    import_begin(im, IR_IF, is_done);
    ir_break(&im->b, loop);
    import_leave(im);
    import_leave(im);
}

bool import_real_constant(const ir_node *node, double *value)
{
    if (node->op != IR_CONSTANT || (node->type != IR_F32 && node->type != IR_F64))
        return false;
    uint64_t bits = node->type == IR_F64 ? node->bits : ir_evaluate(IR_F_TO_F, IR_F64, IR_F32, &node->bits);
    memcpy(value, &bits, sizeof bits);
    return true;
}

ir_node *import_multiply(importer *im, ir_node *x, ir_node *y, bool is_exact)
{
    ir_node *product = binary(im, IR_FMUL, x, y);
    if (is_exact)
        map_put(im->memory, &im->exact_products, &product->id, sizeof product->id, product);
    return product;
}

/* Direct3D has no multiply-add of doubles but the one that fma() asks for. */
static const ir_node *find_product(const importer *im, const ir_node *node, bool is_exact)
{
    while (ir_is_copy(node))
        node = node->args[1];
    bool can_fuse = !is_exact && node->op == IR_FMUL && node->type == IR_F32 && is_visible(node) &&
                    !map_get(&im->exact_products, &node->id, sizeof node->id);
    return can_fuse ? node : NULL;
}

ir_node *import_add(importer *im, ir_node *x, ir_node *y, bool is_exact)
{
    const ir_node *second = find_product(im, y, is_exact), *first = find_product(im, x, is_exact);
    if (second)
        return fused(im, second->args[0], second->args[1], x);
    if (first)
        return fused(im, first->args[0], first->args[1], y);
    return binary(im, IR_FADD, x, y);
}

ir_node *import_subtract(importer *im, ir_node *x, ir_node *y, bool is_exact)
{
    const ir_node *second = find_product(im, y, is_exact), *first = find_product(im, x, is_exact);
    if (second)
        return fused(im, second->args[0], unary(im, IR_FNEG, second->args[1]), x);
    if (first)
        return fused(im, first->args[0], first->args[1], unary(im, IR_FNEG, y));
    return binary(im, IR_FSUB, x, y);
}

ir_node *import_dot(importer *im, ir_node *const *x, ir_node *const *y, uint32_t count, bool is_exact)
{
    ir_node *sum = import_multiply(im, x[0], y[0], is_exact);
    for (uint32_t i = 1; i < count; i++)
        sum = is_exact || sum->type == IR_F64 ? binary(im, IR_FADD, sum, binary(im, IR_FMUL, x[i], y[i]))
                                              : fused(im, x[i], y[i], sum);
    return sum;
}
