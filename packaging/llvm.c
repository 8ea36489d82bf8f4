/* llvm.c: the library through which a package carries LLVM. The linker keeps only what this table leads to. */
#include "cpu/codegen/llvm.h"

#include <string.h>

/* clang-format off */
#define GENERATOR(X, target) \
    X(Initialize##target##TargetInfo) X(Initialize##target##Target) X(Initialize##target##TargetMC) \
    X(Initialize##target##AsmPrinter)

static const struct {
    const char *name;
    os_function function;
} functions[] = {
#define X(name) {"LLVM" #name, (os_function)LLVM##name},
    LLVM_FUNCTIONS(X) X(GetVersion) GENERATOR(X, X86)
#if !defined(CARRIES_ONLY_X86)
    GENERATOR(X, AArch64)
#endif
#undef X
};
/* clang-format on */

#if defined(_WIN32)
__declspec(dllexport)
#endif
    llvm_finder treadle_llvm_find;

os_function treadle_llvm_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(functions[i].name, name) == 0)
            return functions[i].function;
    }
    return NULL;
}
