/* llvm.c: opens LLVM, which happens only when a kernel is not in the cache. */
#include "cpu/codegen/llvm.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os.h"
#include "base/os_thread.h"
#include "base/report.h"

enum { OLDEST_VERSION = 15, NEWEST_VERSION = 21 };

llvm_functions llvm;
static void *library;

static void *open_any_version(void)
{
    const char *chosen = getenv("TREADLE_LLVM");
    if (chosen)
        return os_library_open(chosen);
    void *found = NULL;
    for (int version = NEWEST_VERSION; !found && version >= OLDEST_VERSION; version--) {
        char name[32];
        snprintf(name, sizeof name, version >= 19 ? "libLLVM.so.%d.1" : "libLLVM-%d.so.1", version);
        found = os_library_open(name);
    }
    return found;
}

static void set_up(void)
{
    void *found = open_any_version();
    bool is_whole = found != NULL;
#define X(name) is_whole = is_whole && (llvm.name = (__typeof__(llvm.name))os_library_find(found, "LLVM" #name));
    LLVM_FUNCTIONS(X)
#undef X
    if (!is_whole)
        return;
    library = found;
    static const char *const parts[] = {"TargetInfo", "Target", "TargetMC", "AsmPrinter"};
    for (size_t i = 0; i < 2 * COUNT_OF(parts); i++) {
        char name[64];
        snprintf(name, sizeof name, "LLVMInitialize%s%s", i < COUNT_OF(parts) ? "X86" : "AArch64",
                 parts[i % COUNT_OF(parts)]);
        os_function initialise = os_library_find(library, name);
        if (initialise)
            initialise();
    }
}

bool llvm_open(const cpu_target *target, treadle_error *error)
{
    static os_once once = OS_ONCE_START;
    os_run_once(&once, set_up);
    if (!library)
        diagnostic_help(report_error(error, KIND_DEVICE, NULL,
                                     "the CPU device compiles %s code with LLVM %d to %d, and found none", target->name,
                                     OLDEST_VERSION, NEWEST_VERSION),
                        "install the package libllvm19, or set TREADLE_LLVM to the library's path");
    return library != NULL;
}
