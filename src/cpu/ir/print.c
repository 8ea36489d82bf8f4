/* print.c: the IR as text, for people. */
#include <inttypes.h>
#include <string.h>

#include "cpu/ir/ir.h"

static void print_argument(const ir_node *node, text *out)
{
    if (node->op != IR_CONSTANT) {
        text_format(out, " %%%u", node->id);
    } else if (node->type == IR_F32) {
        uint32_t word = (uint32_t)node->bits;
        float value;
        memcpy(&value, &word, sizeof(value));
        text_format(out, " %gf", value);
    } else {
        text_format(out, node->bits < 65536 ? " %" PRIu64 : " 0x%" PRIx64, node->bits);
    }
}

static void print_facts(const ir_facts *facts, text *out)
{
    static const char *const spreads[] = {"dispatch", "group", "batch", "affine", "varying"};
    text_format(out, "  ; %s", spreads[facts->spread]);
    if (facts->spread >= IR_AFFINE && facts->run > 1)
        text_format(out, " step %d run %u", (int32_t)facts->step, facts->run);
    if (facts->high && facts->high != UINT32_MAX)
        text_format(out, " %u..%u", facts->low, facts->high);
}

static void print_plan(const ir_node *node, text *out)
{
#define X(id) #id,
    static const char *const ways[] = {IR_WAYS(X)}, *const guesses[] = {IR_GUESSES(X)};
    static const char *const blends[] = {IR_BLENDS(X)};
#undef X
    const ir_plan *plan = &node->plan;
    const ir_access_plan *access = plan->access;
    if (access && access->leader != node)
        text_format(out, "  [with %%%u]", access->leader->id);
    else if (access)
        text_format(out, "  [%s%s%s x%u%s%s%s]", access->guess ? guesses[access->guess] : "",
                    access->guess ? " or " : "", ways[access->way], access->word_count,
                    node->memory->is_planar ? " planar" : "", node->memory->needs_zeros ? " zeroed" : "",
                    access->prefetches ? " prefetch" : "");
    if (plan->blend)
        text_format(out, "  [%s%s]", blends[plan->blend], plan->is_early ? " early" : "");
    text_format(out, "%s", (const char *[]){"", "  [not negative]", "  [positive]"}[plan->sign]);
    text_format(out, "%s%s%s%s", plan->is_group_level ? "  [once]" : "",
                plan->skips[0] || plan->skips[1] ? "  [skips]" : "", plan->thread_limit ? "  [first threads]" : "",
                (const char *[]){"", "  [recomputed]", "  [saved]", "  [table]", "  [constant]"}[plan->keeping]);
}

static void print_list(const ir_list *list, int indent, text *out)
{
    IR_FOR_EACH (node, list) {
        text_format(out, "%*s%%%u = %s", indent, "", node->id, ir_op_name(node->op));
        if (node->op == IR_GET || node->op == IR_SET)
            text_format(out, " v%u", node->variable->id);
        else if (ir_is_access(node) || node->op == IR_COUNT || node->op == IR_CLEAR || node->op == IR_DRAIN)
            text_format(out, " m%u(%s)", node->memory->id, node->memory->name ? node->memory->name : "");
        else if (node->op == IR_BREAK)
            text_format(out, " %%%u", node->target->id);
        if (node->bits || node->op == IR_INPUT)
            text_format(out, " #%" PRIu64, node->bits);
        for (uint32_t i = 0; i < node->arg_count; i++)
            print_argument(node->args[i], out);
        if (node->facts.run)
            print_facts(&node->facts, out);
        print_plan(node, out);
        text_format(out, "\n");

        if (node->body)
            print_list(node->body, indent + 2, out);
        if (node->otherwise && node->otherwise->first) {
            text_format(out, "%*selse\n", indent, "");
            print_list(node->otherwise, indent + 2, out);
        }
    }
}

void ir_print(const ir_kernel *kernel, text *out)
{
    print_list(kernel->body, 0, out);
}
