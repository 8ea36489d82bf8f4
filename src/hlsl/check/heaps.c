/* heaps.c: resources that are declared by their use. Each type in which a file reads a descriptor heap becomes an array
 * with no length, under the heap's name, so nothing later knows of heaps. */
#include "hlsl/check/typing.h"

static const hlsl_object heaps[] = {
    {"ResourceDescriptorHeap", TREADLE_RESOURCE_RAW_BUFFER, .traits = OBJECT_IN_HEAP},
    {"SamplerDescriptorHeap", TREADLE_RESOURCE_SAMPLER, .traits = OBJECT_IN_HEAP},
};

const hlsl_type *heap_element_type(hlsl_parser *p, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(heaps); i++) {
        if (!strcmp(name, heaps[i].name))
            return type_resource(p->types, &heaps[i], NULL);
    }
    return NULL;
}

/* The one copy of `model` that reads `source` as that type. */
static hlsl_variable *find_view(hlsl_parser *p, const void *source, const hlsl_variable *model, const hlsl_type *type)
{
    const void *key[] = {source, type};
    hlsl_variable *view = map_get(&p->unit->resource_views, (const void *)key, sizeof key);
    if (view)
        return view;
    view = arena_copy(p->memory, model, sizeof *model);
    view->type = type;
    map_put(p->memory, &p->unit->resource_views, (const void *)key, sizeof key, view);
    ARRAY_PUSH(p->memory, p->unit->resource_variables, view);
    return view;
}

hlsl_expr *expr_from_heap(hlsl_parser *p, const hlsl_expr *element, const hlsl_type *type)
{
    const hlsl_object *heap = element->type->object;
    if (element->kind != EXPR_CONVERT)
        return expr_error(p, element->token, "cast each element of %s to its type first", heap->name);
    hlsl_variable model = {element->token, heap->name, .storage = STORAGE_RESOURCE, .given = HLSL_NO_REGISTER};
    hlsl_variable *view = find_view(p, heap, &model, type_array(p->types, type, 0));
    view->is_coherent |= p->context.declaring && p->context.declaring->is_coherent;
    return expr_index(p, expr_variable(p, view, element->token), element->operands[0]);
}

hlsl_expr *expr_legacy_sampler(hlsl_parser *p, hlsl_expr *sampler, treadle_dimension dimension)
{
    const hlsl_object *object = sampler->type->object;
    if (sampler->kind != EXPR_VARIABLE || sampler->variable->storage != STORAGE_RESOURCE || !object ||
        object->kind != TREADLE_RESOURCE_SAMPLER)
        return sampler;
    object = hlsl_objects;
    while (!(object->traits & OBJECT_LEGACY) || object->dimension != dimension)
        object++;
    const hlsl_type *type = type_resource(p->types, object, type_vector(p->types, SCALAR_FLOAT, 4));
    return expr_variable(p, find_view(p, sampler->variable, sampler->variable, type), sampler->token);
}
