/* llvm_passes.cpp: LLVMRunPasses for the carried LLVM. LLVM's own can name every pass, which would make the library
 * half as large again. This one knows the passes that the code generator asks for, and refuses any other. */
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/BlockFrequencyInfo.h>
#include <llvm/Analysis/BranchProbabilityInfo.h>
#include <llvm/Analysis/MemorySSA.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopPassManager.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>

using namespace llvm;

static bool add_pass(FunctionPassManager &passes, StringRef name)
{
    if (name == "sroa")
        passes.addPass(SROAPass(SROAOptions::ModifyCFG));
    else if (name == "early-cse")
        passes.addPass(EarlyCSEPass());
    else if (name == "simplifycfg")
        passes.addPass(SimplifyCFGPass());
    else if (name == "adce")
        passes.addPass(ADCEPass());
    else if (name == "dce")
        passes.addPass(DCEPass());
    else if (name == "loop-mssa(licm)")
        passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()), /*UseMemorySSA=*/true));
    else
        return false;
    return true;
}

template <typename... Analyses, typename Manager> static void offer(Manager &manager)
{
    (manager.registerPass([] { return Analyses(); }), ...);
}

static AAManager alias_analyses()
{
    AAManager all;
    all.registerFunctionAnalysis<BasicAA>();
    all.registerFunctionAnalysis<ScopedNoAliasAA>();
    all.registerFunctionAnalysis<TypeBasedAA>();
    return all;
}

/* Passes is "function(NAME,NAME,...)". The parameters keep the names of LLVM's header. */
LLVMErrorRef LLVMRunPasses(LLVMModuleRef M, const char *Passes, LLVMTargetMachineRef TM, LLVMPassBuilderOptionsRef)
{
    StringRef list = Passes;
    if (!list.consume_front("function(") || !list.consume_back(")"))
        return LLVMCreateStringError("packaging/llvm_passes.cpp runs only passes over functions");
    FunctionPassManager passes;
    for (StringRef name : split(list, ',')) {
        if (!add_pass(passes, name))
            return LLVMCreateStringError(("packaging/llvm_passes.cpp lacks the pass " + name).str().c_str());
    }

    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    ModuleAnalysisManager modules;
    offer<PassInstrumentationAnalysis>(loops);
    offer<AssumptionAnalysis, BasicAA, BlockFrequencyAnalysis, BranchProbabilityAnalysis, DominatorTreeAnalysis,
          LoopAnalysis, MemorySSAAnalysis, OptimizationRemarkEmitterAnalysis, PassInstrumentationAnalysis,
          PostDominatorTreeAnalysis, ScalarEvolutionAnalysis, ScopedNoAliasAA, TargetLibraryAnalysis, TypeBasedAA>(
        functions);
    functions.registerPass(alias_analyses);
    functions.registerPass([&] { return reinterpret_cast<TargetMachine *>(TM)->getTargetIRAnalysis(); });
    functions.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(modules); });
    functions.registerPass([&] { return LoopAnalysisManagerFunctionProxy(loops); });
    loops.registerPass([&] { return FunctionAnalysisManagerLoopProxy(functions); });
    for (Function &function : *unwrap(M)) {
        if (!function.isDeclaration())
            passes.run(function, functions);
    }
    return nullptr;
}

LLVMPassBuilderOptionsRef LLVMCreatePassBuilderOptions(void)
{
    return nullptr;
}

void LLVMDisposePassBuilderOptions(LLVMPassBuilderOptionsRef)
{
}
