/* llvm.c: opens LLVM, which happens only when a kernel is not in the cache. */
#include "cpu/codegen/llvm.h"

#include <stdio.h>

#include "base/os.h"
#include "base/os_thread.h"
#include "base/report.h"

enum { OLDEST_VERSION = 15, NEWEST_VERSION = 22 };

#if defined(TREADLE_CARRIED_LLVM)
#define REMEDY "keep " TREADLE_CARRIED_LLVM " where treadle's package has it"
#else
#define REMEDY "install the package libllvm19"
#endif

llvm_functions llvm;
static void *library;

static void *open_any_version(void)
{
    const char *chosen = os_environment("TREADLE_LLVM");
    if (chosen)
        return os_library_open(chosen);
#if defined(TREADLE_CARRIED_LLVM)
    return os_library_open(TREADLE_CARRIED_LLVM);
#else
    static const char *const patterns[] = {"libLLVM.so.%d.1", "libLLVM-%d.so.1", "libLLVM-%d.so",
                                           "/opt/homebrew/opt/llvm@%d/lib/libLLVM.dylib"};
    void *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(patterns); i++) {
        for (int version = NEWEST_VERSION; !found && version >= OLDEST_VERSION; version--) {
            char name[64];
            snprintf(name, sizeof name, patterns[i], version);
            found = os_library_open(name);
        }
    }
    return found;
#endif
}

/* treadle's own copy shows none of LLVM's names, which could meet those of a driver's LLVM in the same process. */
static os_function find(void *opened, const char *name)
{
    llvm_finder *finder = (llvm_finder *)os_library_find(opened, "treadle_llvm_find");
    return finder ? finder(name) : os_library_find(opened, name);
}

static void set_up(void)
{
    void *found = open_any_version();
    bool is_whole = found != NULL;
#define X(name) is_whole = is_whole && (llvm.name = (__typeof__(llvm.name))find(found, "LLVM" #name));
    LLVM_FUNCTIONS(X)
#undef X
    if (!is_whole)
        return;
    library = found;
    void (*get_version)(unsigned *, unsigned *, unsigned *) = (__typeof__(get_version))find(found, "LLVMGetVersion");
    llvm.version = OLDEST_VERSION; /* the one that cannot say */
    if (get_version)
        get_version(&llvm.version, NULL, NULL);
    static const char *const parts[] = {"TargetInfo", "Target", "TargetMC", "AsmPrinter"};
    for (size_t i = 0; i < 2 * COUNT_OF(parts); i++) {
        char name[64];
        snprintf(name, sizeof name, "LLVMInitialize%s%s", i < COUNT_OF(parts) ? "X86" : "AArch64",
                 parts[i % COUNT_OF(parts)]);
        os_function initialise = find(library, name);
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
                        REMEDY ", or set TREADLE_LLVM to the library's path");
    return library != NULL;
}
