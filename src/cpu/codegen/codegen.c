/* codegen.c: owns LLVM's objects while a kernel is emitted, tidied and turned into machine code. */
#include "base/report.h"
#include "cpu/codegen/emitter.h"

enum {
    /* LLVM's good register allocator takes time with the square of this, so larger kernels get its plain one. */
    OPTIMISED_WEIGHT = 30000,
    BLOCK_WEIGHT = 3,
    SPILL_BYTES = 128,      /* of a vector of doubles */
    UNOPTIMISED_SPILLS = 4, /* for each node, at most */
    MAX_SCRATCH_BYTES = 1 << 30,
};

/* The code is already vectorised and folded, so LLVM has little to add. */
#define TIDYING "sroa,early-cse,simplifycfg,adce"
static const char tidying_passes[] = "function(" TIDYING ")";
static const char hoisting_passes[] = "function(" TIDYING ",loop-mssa(licm))";

typedef struct job {
    emitter e;
    LLVMTargetMachineRef machine;
    LLVMMemoryBufferRef object;
    codegen_result *result;
    treadle_error *error;
} job;

static bool fail(const job *j, char *message)
{
    report_error(j->error, KIND_DEVICE, NULL, "LLVM could not compile the kernel: %s", message);
    llvm.DisposeMessage(message);
    return false;
}

static bool create_machine(job *j, bool optimises)
{
    const cpu_target *target = j->e.target;
    LLVMTargetRef found = NULL;
    char *message = NULL;
    if (llvm.GetTargetFromTriple(target->triple, &found, &message))
        return fail(j, message);
    /* With masks of 32 and 64 bits, LLVM joins those of several vectors and parts them again, inside every loop. */
    bool keeps_masks_apart = target->isa == CPU_AVX512 && j->e.widest > target->lane_count && !j->e.moves_small_units;
    const char *features =
        arena_format(j->e.kernel->memory, "%s%s", target->features, keeps_masks_apart ? ",-avx512bw" : "");
    j->machine = llvm.CreateTargetMachine(found, target->triple, target->processor, features,
                                          optimises ? LLVMCodeGenLevelLess : LLVMCodeGenLevelNone, LLVMRelocPIC,
                                          LLVMCodeModelSmall);
    LLVMTargetDataRef layout = llvm.CreateTargetDataLayout(j->machine);
    llvm.SetTarget(j->e.module, target->triple);
    llvm.SetModuleDataLayout(j->e.module, layout);
    llvm.DisposeTargetData(layout);
    return true;
}

static bool make_object(job *j, bool optimises)
{
    char *message = NULL;
    if (llvm.VerifyModule(j->e.module, LLVMReturnStatusAction, &message))
        return fail(j, message);
    llvm.DisposeMessage(message);

    LLVMPassBuilderOptionsRef options = llvm.CreatePassBuilderOptions();
    LLVMErrorRef failure = llvm.RunPasses(j->e.module,
                                          !optimises              ? "function(dce)"
                                          : j->e.kernel->is_small ? hoisting_passes
                                                                  : tidying_passes,
                                          j->machine, options);
    llvm.DisposePassBuilderOptions(options);
    if (failure) {
        message = llvm.GetErrorMessage(failure);
        report_error(j->error, KIND_DEVICE, NULL, "LLVM could not optimise the kernel: %s", message);
        llvm.DisposeErrorMessage(message);
        return false;
    }
    return !llvm.TargetMachineEmitToMemoryBuffer(j->machine, j->e.module, LLVMObjectFile, &message, &j->object) ||
           fail(j, message);
}

static void generate(void *context)
{
    job *j = context;
    emitter *e = &j->e;
    ir_kernel *kernel = e->kernel;
    uint32_t size = ir_count_nodes(kernel->body) * MAX(1, e->width / e->target->lane_count);
    e->nodes = ARENA_ARRAY(kernel->memory, node_state, kernel->node_count);
    e->variables = ARENA_ARRAY(kernel->memory, variable_state, kernel->variable_count);
    e->memories = ARENA_ARRAY(kernel->memory, memory_state, kernel->memories.count);
    e->packing_table = ARENA_NEW(kernel->memory, value);
    emit_kernel(e);
    if (e->scratch_bytes > MAX_SCRATCH_BYTES) {
        report_error(j->error, KIND_TOO_LARGE, NULL, "a group's local arrays and saved values need more than %d MiB",
                     MAX_SCRATCH_BYTES >> 20);
        return;
    }
    bool optimises =
        !kernel->draft_threads && size + BLOCK_WEIGHT * llvm.CountBasicBlocks(e->function) <= OPTIMISED_WEIGHT;
    if (!create_machine(j, optimises) || !make_object(j, optimises))
        return;
    size_t object_bytes = llvm.GetBufferSize(j->object);
    *j->result = (codegen_result){
        arena_copy(kernel->memory, llvm.GetBufferStart(j->object), object_bytes), object_bytes, e->scratch_bytes,
        (uint64_t)size * (optimises ? 1 : UNOPTIMISED_SPILLS) * SPILL_BYTES, !e->flushes_itself};
}

bool codegen_kernel(ir_kernel *kernel, ir_lanes lanes, const cpu_target *target, codegen_result *result,
                    treadle_error *error)
{
    if (!llvm_open(target, error))
        return false;
    LLVMContextRef context = llvm.ContextCreate();
    llvm.ContextSetDiscardValueNames(context, true);
    job j = {.result = result, .error = error};
    j.e = (emitter){
        .kernel = kernel,
        .target = target,
        .width = lanes.width,
        .widest = lanes.width,
        .batch_count =
            lanes.along_rows && !kernel->pool_size ? 1 : (ir_thread_count(kernel) + lanes.width - 1) / lanes.width,
        .along_rows = lanes.along_rows,
        .row_count = lanes.row_count,
        .context = context,
        .module = llvm.ModuleCreateWithNameInContext("", context),
        .builder = llvm.CreateBuilderInContext(context),
        .slot_builder = llvm.CreateBuilderInContext(context),
        .i1 = llvm.IntTypeInContext(context, 1),
        .i8 = llvm.IntTypeInContext(context, 8),
        .i32 = llvm.IntTypeInContext(context, 32),
        .i64 = llvm.IntTypeInContext(context, 64),
        .f32 = llvm.FloatTypeInContext(context),
        .f64 = llvm.DoubleTypeInContext(context),
        .pointer = llvm.PointerTypeInContext(context, 0),
    };
    if (!arena_protect(kernel->memory, generate, &j))
        report_error(error, KIND_TOO_LARGE, NULL, "the kernel is too large to compile");

    if (j.object)
        llvm.DisposeMemoryBuffer(j.object);
    if (j.machine)
        llvm.DisposeTargetMachine(j.machine);
    llvm.DisposeBuilder(j.e.builder);
    llvm.DisposeBuilder(j.e.slot_builder);
    llvm.ContextDispose(context);
    return !failed(error);
}
