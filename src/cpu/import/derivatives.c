/* derivatives.c: differences across a quad, which is always four lanes in a row. Where the shader wants quads of 2 x 2
 * threads, the group's threads are dealt to the lanes in that order. */
#include "cpu/import/importer.h"

void import_quad_position(importer *im, ir_node *position[3])
{
    const uint32_t *size = im->b.kernel->group_size;
    if (size[0] % 2 || size[1] % 2)
        import_refuse(im, KIND_SPIRV, "derivatives across 2 x 2 threads need a group of even width and height");
    ir_node *lane = ir_read_input(&im->b, IR_INPUT_LOCAL_INDEX), *quad = with_integer(im, IR_USHR, lane, 2);
    for (uint32_t axis = 0; axis < 2; axis++) {
        ir_node *corner = with_integer(im, IR_SHL, with_integer(im, IR_UREM, quad, size[axis] / 2), 1);
        position[axis] = binary(im, IR_OR, corner, with_integer(im, IR_AND, with_integer(im, IR_USHR, lane, axis), 1));
        quad = with_integer(im, IR_UDIV, quad, size[axis] / 2);
    }
    position[2] = quad;
}

ir_node *import_difference(importer *im, ir_node *x, uint32_t axis, bool is_fine)
{
    if (!im->derivatives)
        import_refuse(im, KIND_SPIRV, "a derivative needs the kernel to say which threads make a quad");
    import_wave_size(im);
    uint32_t step = 1u << axis;
    ir_node *first = with_integer(im, IR_AND, ir_read_input(&im->b, IR_INPUT_LOCAL_INDEX), is_fine ? ~step : ~3u);
    ir_node *far = binary(im, IR_WAVE_READ, with_integer(im, IR_OR, first, step), x);
    return binary(im, IR_FSUB, far, binary(im, IR_WAVE_READ, first, x));
}

bool import_derivative(importer *im)
{
    SpvOp opcode = im->now->opcode;
    if (opcode < SpvOpDPdx || opcode > SpvOpFwidthCoarse)
        return false;
    /* The opcodes come in threes: x, y and the width. */
    uint32_t axis = (opcode - SpvOpDPdx) % 3;
    bool is_fine = opcode >= SpvOpDPdxFine && opcode <= SpvOpFwidthFine;
    const import_value *value = operand(im, 3);
    ir_node **out = import_result(im);
    for (uint32_t i = 0; i < value->type->scalar_count; i++) {
        out[i] = import_difference(im, value->scalars[i], axis % 2, is_fine);
        if (axis == 2) {
            ir_node *down = unary(im, IR_FABS, import_difference(im, value->scalars[i], 1, is_fine));
            out[i] = binary(im, IR_FADD, unary(im, IR_FABS, out[i]), down);
        }
        out[i] = import_fit(im, value->type, out[i]);
    }
    return true;
}
