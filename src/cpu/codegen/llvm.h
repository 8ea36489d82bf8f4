/* llvm.h: the part of LLVM's C API that the code generator uses, found at run time. Versions 15 to 22 have it all. */
#ifndef TREADLE_CPU_CODEGEN_LLVM_H
#define TREADLE_CPU_CODEGEN_LLVM_H

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "base/os.h"
#include "cpu/target.h"
#include "treadle.h"

/* clang-format off */
#define LLVM_FUNCTIONS(X) \
    X(AddAttributeAtIndex) X(AddFunction) X(AddGlobal) X(AddIncoming) X(AppendBasicBlockInContext) X(ArrayType) \
    X(BuildAlloca) X(BuildAtomicCmpXchg) X(BuildAtomicRMW) X(BuildBinOp) X(BuildBr) X(BuildCall2) X(BuildCast) \
    X(BuildCondBr) X(BuildExtractElement) X(BuildExtractValue) X(BuildFCmp) X(BuildFNeg) X(BuildFence) \
    X(BuildFreeze) X(BuildGEP2) X(BuildICmp) X(BuildInsertElement) X(BuildLoad2) X(BuildPhi) X(BuildRet) \
    X(BuildSelect) X(BuildShuffleVector) X(BuildStore) X(ConstAllOnes) X(ConstInt) X(ConstNull) X(ConstReal) \
    X(ConstStringInContext) X(ConstVector) X(CountBasicBlocks) X(ContextCreate) X(ContextDispose) X(ContextSetDiscardValueNames) \
    X(CreateBuilderInContext) X(CreateEnumAttribute) X(CreatePassBuilderOptions) X(CreateStringAttribute) \
    X(CreateTargetDataLayout) X(CreateTargetMachine) X(DisposeBuilder) X(DisposeErrorMessage) \
    X(DisposeMemoryBuffer) X(DisposeMessage) X(DisposePassBuilderOptions) X(DisposeTargetData) \
    X(DisposeTargetMachine) X(DoubleTypeInContext) X(FloatTypeInContext) X(FunctionType) X(GetBufferSize) \
    X(GetBufferStart) X(GetElementType) X(GetEnumAttributeKindForName) X(GetErrorMessage) X(GetInsertBlock) \
    X(GetIntTypeWidth) X(GetMDKindIDInContext) X(GetNamedFunction) X(GetParam) X(GetTargetFromTriple) \
    X(GetTypeKind) X(GetUndef) X(GetVectorSize) X(HalfTypeInContext) X(IntTypeInContext) X(IsConstant) \
    X(MDNodeInContext) X(MDStringInContext) X(ModuleCreateWithNameInContext) X(PointerTypeInContext) \
    X(PositionBuilderAtEnd) X(RunPasses) X(SetAlignment) X(SetGlobalConstant) X(SetInitializer) X(SetLinkage) \
    X(SetMetadata) X(SetModuleDataLayout) X(SetTarget) X(SetVolatile) X(TargetMachineEmitToMemoryBuffer) X(TypeOf) \
    X(VectorType) X(VerifyModule) X(VoidTypeInContext)
/* clang-format on */

typedef struct llvm_functions {
#define X(name) __typeof__(LLVM##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    LLVM_FUNCTIONS(X)
#undef X
    unsigned version;
} llvm_functions;

/* The one function that packaging/llvm.c exports. NULL for a name that it lacks. */
typedef os_function llvm_finder(const char *name);

/* Filled once for the process, by the first llvm_open. */
extern llvm_functions llvm;

bool llvm_open(const cpu_target *target, treadle_error *error);

#endif
