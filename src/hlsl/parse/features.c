/* features.c: the names of the parts of Shader Model 6 that treadle leaves out. Engines declare them in every file, so
 * each is an error only where a kernel uses it. What is plain data among them works. */
#include "hlsl/check/typing.h"

/* A name that ends in '*' stands for all that begin so. */
static const struct {
    const char *feature, *types, *functions;
    bool is_stage;
} features[] = {
    {"ray tracing", "RayQuery RaytracingAccelerationStructure HitObject",
     "TraceRay ReportHit CallShader IgnoreHit AcceptHitAndEndSearch DispatchRaysIndex DispatchRaysDimensions "
     "WorldRayOrigin "
     "WorldRayDirection ObjectRayOrigin ObjectRayDirection RayTMin RayTCurrent RayFlags InstanceIndex InstanceID "
     "GeometryIndex PrimitiveIndex HitKind ObjectToWorld* WorldToObject* MaybeReorderThread AllocateRayQuery ClusterID "
     "TriangleObjectPositions",
     false},
    {"mesh shaders", "", "DispatchMesh SetMeshOutputCounts", true},
    {"work graphs",
     "DispatchNodeInputRecord RWDispatchNodeInputRecord ThreadNodeInputRecord RWThreadNodeInputRecord "
     "GroupNodeInputRecords "
     "RWGroupNodeInputRecords EmptyNodeInput NodeOutput NodeOutputArray EmptyNodeOutput EmptyNodeOutputArray "
     "ThreadNodeOutputRecords GroupNodeOutputRecords",
     "GetRemainingRecursionLevels", true},
    {"cooperative matrices", "WaveMatrix* CooperativeMatrix __builtin_LinAlg*",
     "__builtin_MatVec* __builtin_OuterProduct* __builtin_VectorAccumulate __builtin_LinAlg*", false},
    {"sampler feedback", "FeedbackTexture2D FeedbackTexture2DArray SAMPLER_FEEDBACK_*", "", false},
};

static const struct {
    const char *name;
    uint32_t number;
} constants[] = {
    {"RAY_FLAG_NONE", 0},
    {"RAY_FLAG_FORCE_OPAQUE", 0x1},
    {"RAY_FLAG_FORCE_NON_OPAQUE", 0x2},
    {"RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 0x4},
    {"RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 0x8},
    {"RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10},
    {"RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20},
    {"RAY_FLAG_CULL_OPAQUE", 0x40},
    {"RAY_FLAG_CULL_NON_OPAQUE", 0x80},
    {"RAY_FLAG_SKIP_TRIANGLES", 0x100},
    {"RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200},
    {"RAY_FLAG_FORCE_OMM_2_STATE", 0x400},
    {"RAYQUERY_FLAG_NONE", 0},
    {"RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS", 1},
    {"COMMITTED_NOTHING", 0},
    {"COMMITTED_TRIANGLE_HIT", 1},
    {"COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2},
    {"CANDIDATE_NON_OPAQUE_TRIANGLE", 0},
    {"CANDIDATE_PROCEDURAL_PRIMITIVE", 1},
    {"HIT_KIND_NONE", 0},
    {"HIT_KIND_TRIANGLE_FRONT_FACE", 254},
    {"HIT_KIND_TRIANGLE_BACK_FACE", 255},
};

static bool is_listed(const char *name, const char *list)
{
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] == ' ')) {
        bool is_prefix = list[length - 1] == '*';
        if (!strncmp(name, list, length - is_prefix) && (is_prefix || !name[length]))
            return true;
    }
    return false;
}

const char *parser_find_absent(hlsl_parser *p, const char *name, bool is_type)
{
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (!is_listed(name, is_type ? features[i].types : features[i].functions))
            continue;
        if (p->function && features[i].is_stage)
            p->function->is_other_stage = true;
        return arena_format(p->memory, "'%s' belongs to %s, which treadle does not support", name, features[i].feature);
    }
    return NULL;
}

/* Each member is a type and a name. */
static void declare_struct(hlsl_parser *p, const char *name, const char *const *members)
{
    hlsl_type *structure = parser_new_struct(p, name, p->scope);
    for (; *members; members += 2) {
        const hlsl_token *member = parser_make_name(p, p->first, members[1]);
        parser_declare_member(p, structure, member, structure->members.count);
        type_add_member(p->types, structure, (hlsl_member){.name = member, .type = parser_find_numeric(p, members[0])});
    }
    structure->is_complete = true;
    scope_declare(p, p->scope, parser_make_name(p, p->first, name))->type = structure;
}

void parser_declare_ray_data(hlsl_parser *p)
{
    const hlsl_type *word = type_scalar(p->types, SCALAR_UINT);
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        parser_declare_constant(p, parser_make_name(p, p->first, constants[i].name), word, constants[i].number);
    for (const char *const *name =
             (const char *const[]){"RAY_FLAG", "RAYQUERY_FLAG", "COMMITTED_STATUS", "CANDIDATE_TYPE", NULL};
         *name; name++)
        scope_declare(p, p->scope, parser_make_name(p, p->first, *name))->type = word;
    declare_struct(
        p, "RayDesc",
        (const char *const[]){"float3", "Origin", "float", "TMin", "float3", "Direction", "float", "TMax", NULL});
    declare_struct(p, "BuiltInTriangleIntersectionAttributes", (const char *const[]){"float2", "barycentrics", NULL});
}
