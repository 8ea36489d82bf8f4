/* verify.c: checks that values are used only where they are visible, that types agree, and that breaks are placed
 * well. A build with assertions runs it after each pass. */
#include "cpu/ir/ir.h"

typedef struct verifier {
    ir_kernel *kernel;
    bool *is_visible; /* values in scope, and the constructs around the current node */
} verifier;

static bool is_real(ir_type type)
{
    return type == IR_F32 || type == IR_F64;
}

static bool types_agree(const ir_node *node)
{
    ir_node *const *args = node->args;
    if (ir_op_has(node->op, IR_TRAIT_INTEGER)) {
        bool is_logical = ir_op_has(node->op, IR_TRAIT_LOGIC) && args[0]->type == IR_BOOL;
        return args[0]->type == args[node->arg_count - 1]->type && (is_logical || args[0]->type == IR_I32);
    }
    if (ir_op_has(node->op, IR_TRAIT_REAL))
        return is_real(args[0]->type) && args[0]->type == args[node->arg_count / 2]->type &&
               args[0]->type == args[node->arg_count - 1]->type;
    for (uint32_t i = 0; ir_is_access(node) && i < node->arg_count; i++) {
        bool is_pair = node->type == IR_F64 && (i == IR_VALUE || i == IR_COMPARAND);
        if (args[i]->type != (i == IR_ENABLE ? IR_BOOL : is_pair ? IR_F64 : IR_I32))
            return false;
    }
    switch (node->op) {
    case IR_SELECT: return args[0]->type == IR_BOOL && args[1]->type == args[2]->type;
    case IR_BITCAST: return args[0]->type == (node->type == IR_F32 ? IR_I32 : IR_F32);
    case IR_S_TO_F:
    case IR_U_TO_F:
    case IR_HALF_TO_F: return args[0]->type == IR_I32 && is_real(node->type);
    case IR_F_TO_HALF: return args[0]->type == IR_F32;
    case IR_F_TO_F: return is_real(args[0]->type) && is_real(node->type) && node->type != args[0]->type;
    case IR_F_TO_S:
    case IR_F_TO_U:
    case IR_F_TO_S_IN_RANGE: return is_real(args[0]->type);
    case IR_SET: return args[0]->type == node->variable->type;
    case IR_IF:
    case IR_GROUP_ANY:
    case IR_WAVE_BALLOT: return args[0]->type == IR_BOOL;
    default: return true;
    }
}

static const char *find_fault(const verifier *v, const ir_node *node)
{
    for (uint32_t i = 0; i < node->arg_count; i++) {
        const ir_node *arg = node->args[i];
        if (!arg || arg->type == IR_VOID || (arg->op != IR_CONSTANT && !v->is_visible[arg->id]))
            return "uses a value that is not visible";
    }
    if (node->op == IR_BREAK && (node->next || !v->is_visible[node->target->id] || node->target->op == IR_IF))
        return "must end its list and leave an enclosing block or loop";
    uint32_t own_count = node->op == IR_LOAD ? IR_VALUE : node->op == IR_STORE ? IR_COMPARAND : IR_COMPARAND + 1;
    if (ir_is_access(node) && node->arg_count != own_count + node->memory->is_chosen)
        return "must name a resource just where its memory is chosen";
    return types_agree(node) ? NULL : "has arguments of the wrong types";
}

static const char *verify_list(const verifier *v, const ir_list *list)
{
    IR_FOR_EACH (node, list) {
        const char *fault = node->list == list ? find_fault(v, node) : "names another list";
        if (fault)
            return arena_format(v->kernel->memory, "%%%u (%s) %s", node->id, ir_op_name(node->op), fault);
        v->is_visible[node->id] = true;
        if (node->body && (fault = verify_list(v, node->body)))
            return fault;
        if (node->otherwise && (fault = verify_list(v, node->otherwise)))
            return fault;
        v->is_visible[node->id] = !node->body;
    }
    IR_FOR_EACH (node, list)
        v->is_visible[node->id] = false;
    return NULL;
}

const char *ir_verify(ir_kernel *kernel)
{
    verifier v = {kernel, ARENA_ARRAY(kernel->memory, bool, kernel->node_count)};
    return verify_list(&v, kernel->body);
}
