/* table.c: every command and option, with the words that document it. */
#include "base/names.h"
#include "cli/cli.h"

#define JOB_OPERANDS "SHADER|JOB.yaml [NAME=VALUE ...]"
#define ANY UINT32_MAX

/* clang-format off */
const command commands[] = {
    {"run", command_run, FOR_RUN, JOB_OPERANDS, 1, ANY, "run a shader once, or a job's steps",
     "Dispatches a shader's kernel once, or runs the steps of a job file. NAME=VALUE binds a resource or sets a "
     "constant by its name in the shader. With neither --threads nor --groups, the size of the one written resource "
     "gives the threads.",
     {"run gradient.compute Result=zeros:256x256 -o Result=gradient.png",
      "run add.hlsl A=a.csv B=iota:32 Sum=zeros:32 scale=0.5 -o Sum",
      "run wave.yaml --watch"}},
    {"check", command_check, FOR_CHECK, JOB_OPERANDS, 1, ANY, "run under the checker, and print what is wrong",
     "Runs on the CPU under the checker, which finds races, divergent barriers, accesses out of bounds, uninitialised "
     "values, NaNs and mistakes of the host, and names the line and the thread. A kernel that uses wave intrinsics is "
     "run at every wave size, unless --wave-size picks one.",
     {"check blur.hlsl Source=photo.png Blurred=zeros:640x480",
      "check sort.yaml --strict --sarif findings.sarif",
      "check scan.hlsl Values=iota:64 --trace 5,0,0"}},
    {"test", command_test, FOR_TEST, "JOB.yaml|DIR ...", 1, ANY, "run jobs, and judge their expect steps",
     "Runs each job file, and each one under a folder, and judges its expect steps. One broken job does not stop the "
     "rest. A job with no expect step, or one that is not for this device, counts as skipped, and a run in which all "
     "are skipped fails.",
     {"test tests/ --check --junit results.xml", "test blur.yaml --update"}},
    {"diff", command_diff, FOR_DIFF, "SHADER|JOB.yaml [OTHER] [NAME=VALUE ...]", 1, ANY,
     "show where two devices, shaders or jobs differ",
     "Runs on two devices side by side, and stops at the first step after which their results differ. With one "
     "--device, the other is the CPU. With none, --precision low compares the CPU at full and at low precision. "
     "Given OTHER, it compares on one device: two shaders with the same values, a job with its own shader and with "
     "another, or what two jobs end with.",
     {"diff wave.yaml --device cpu --device vulkan --tolerance 1e-5", "diff blur.yaml faster.hlsl",
      "diff before.yaml after.yaml --only Result"}},
    {"bench", command_bench, FOR_BENCH, JOB_OPERANDS, 1, ANY, "time each dispatch, and the compiler",
     "Warms up, repeats the dispatches for about half a second, and prints the median and the minimum of each by the "
     "device's own clock.",
     {"bench blur.hlsl Source=random:1280x720 Blurred=zeros:1280x720",
      "bench sum.yaml --device vulkan --sweep GROUP_SIZE=32,64,128,256"}},
    {"why", command_why, FOR_WHY, "SHADER|JOB.yaml ELEMENT [NAME=VALUE ...]", 2, ANY,
     "find the line that wrote a value, and from what",
     "Runs on the CPU, and prints the step, the thread and the line that last wrote one element, the values that it was "
     "made from, and the lines that made those.",
     {"why blur.yaml 'Blurred[17,4].r'", "why sort.yaml 'Keys[3]' --follow 2"}},
    {"debug", command_debug, FOR_DEBUG, "", 0, 0, "serve an editor's debugger",
     "Speaks the Debug Adapter Protocol on standard input and output. An editor starts it, and names the job, and "
     "perhaps a step and a thread, in its launch configuration.",
     {"debug"}},
    {"info", command_info, FOR_INFO, "SHADER", 1, 1, "list a shader's kernels, resources and layouts",
     "Compiles every kernel of the file, so the exit code says whether the file is good, and lists the kernels, their "
     "group sizes, the resources, their strides and the offsets of fields and constants. With --device it also "
     "generates that device's code.",
     {"info particles.compute", "info particles.compute --all-variants --profile gles31"}},
    {"init", command_init, FOR_INIT, "SHADER", 1, 1, "print a job for a shader, to start from",
     "Prints a commented job file that gives every resource and constant a value, and dispatches each kernel, or the "
     "one that -k names. It runs as it is, once saved in the current folder.",
     {"init blur.hlsl > blur.yaml"}},
    {"compile", command_compile, FOR_COMPILE, "SHADER -o FILE [NAME=FORMAT ...]", 1, ANY,
     "write SPIR-V, GLSL ES or a bundle of machine code",
     "Writes one kernel for other tools: SPIR-V where the file's name ends in .spv, and GLSL ES 3.1 where it ends in "
     ".glsl or .comp. A name that ends in .treadle gets a bundle: every kernel, compiled for each instruction set and "
     "for the formats and samplers that are named, or else declared.",
     {"compile blur.hlsl -k Horizontal -o blur.spv", "compile blur.hlsl Source=rgba8 Edge=point,wrap -o blur.treadle"}},
    {"call", command_call, FOR_CALL, "SHADER FUNCTION [ARGUMENT ...] [CONSTANT=VALUE ...]", 2, ANY,
     "evaluate one function of a shader",
     "Calls an HLSL function with no kernel written for it, and prints its result and its out parameters. An argument "
     "is its scalars in order, with commas between them. The arguments pick the overload; where they cannot, name it "
     "with its types, as in 'Mix(uint,uint)'.",
     {"call colour.hlsli Luma 1,0.5,0.25", "call noise.cginc Fbm 0.3,-0.7 octaves=4"}},
    {"exec", command_exec, FOR_EXEC, "-- PROGRAM [ARGUMENT ...]", 1, ANY,
     "run a Vulkan program with treadle as its one device",
     "Runs a program, unmodified, on treadle's CPU device, which it sees as a Vulkan 1.3 driver that only computes. "
     "Under --check the program's own barriers count too. The exit code is the program's own where that is not 0.",
     {"exec -- python infer.py", "exec --check --allow known.txt -- ./my-tests", "exec --record jobs/ -- ./my-app"}},
    {"import", command_import, FOR_IMPORT, "FILE.rdc -o DIR", 1, 1, "turn a RenderDoc capture into a job",
     "Replays a capture with RenderDoc, and writes its dispatches as DIR/job.yaml: the shaders, the resources as they "
     "were before, the constants, and expect steps with what the GPU wrote.",
     {"import frame.rdc -o frame", "import frame.rdc -o blur --events 120-150 --shader 120=blur.hlsl"}},
    {"devices", command_devices, FOR_DEVICES, "[DEVICE ...]", 0, ANY, "list the devices and their limits",
     "Lists each device with its version and its limits, or why it is unavailable. Given names, it fails if one of "
     "those is unavailable.",
     {"devices", "devices vulkan --json"}},
    {"completion", command_completion, FOR_COMPLETION, "bash|zsh|fish", 1, 1, "print a shell's completion script",
     "Prints the script that completes commands and options. An installation already has all three.",
     {"completion bash > ~/.local/share/bash-completion/completions/treadle"}},
    {"help", command_help, FOR_HELP, "[COMMAND]", 0, 1, "explain a command",
     "Lists the commands, or gives one command's options and examples.",
     {"help run"}},
    {0},
};

#define DISPATCHING (FOR_RUN | FOR_CHECK | FOR_DIFF | FOR_BENCH)
#define RUNNING (DISPATCHING | FOR_TEST | FOR_CALL)
#define COMPILING (RUNNING | FOR_WHY | FOR_INFO | FOR_COMPILE | FOR_INIT)
#define ALL (COMPILING | FOR_DEBUG | FOR_IMPORT | FOR_EXEC | FOR_DEVICES | FOR_HELP | FOR_COMPLETION)
#define DEVICE_WORD(name, has_variants, abilities) #name " "
#define AT(field) offsetof(arguments, field)

/* The choices of --language and --profile are in the order of their enums. */
const option options[] = {
    {"kernel", 'k', OPTION_TEXT, AT(kernel), DISPATCHING | FOR_WHY | FOR_INFO | FOR_COMPILE | FOR_INIT, "NAME",
     "the kernel, where there are several: a function, a #pragma kernel name or index, or Technique/Pass", NULL},
    {"threads", 0, OPTION_COUNTS, AT(threads), DISPATCHING | FOR_WHY, "X[,Y[,Z]]",
     "how many threads are wanted; rounded up to whole groups", NULL},
    {"groups", 0, OPTION_COUNTS, AT(groups), DISPATCHING | FOR_WHY, "X[,Y[,Z]]", "the numbers given to Dispatch", NULL},
    {"output", 'o', OPTION_LIST, AT(outputs), DISPATCHING, "NAME[=FILE]",
     "save a resource in the format of the file's extension, or print it as CSV", NULL},
    {"output", 'o', OPTION_TEXT, AT(output_file), FOR_COMPILE, "FILE", "the file to write", NULL},
    {"output", 'o', OPTION_TEXT, AT(output_file), FOR_IMPORT, "DIR", "a new or empty folder for the job", NULL},
    {"events", 0, OPTION_TEXT, AT(events), FOR_IMPORT, "FIRST[-LAST]", "only the dispatches at these events", NULL},
    {"shader", 0, OPTION_LIST, AT(sources), FOR_IMPORT, "[EVENT=]FILE",
     "the source of the shader at that event, or of every shader", NULL},
    {"as", 0, OPTION_LIST, AT(readings), DISPATCHING, "NAME=STRUCT",
     "read a raw buffer as a struct of the shader", NULL},
    {"var", 0, OPTION_LIST, AT(variables), DISPATCHING | FOR_TEST | FOR_WHY, "NAME=VALUE",
     "override one of a job's vars", NULL},
    {"device", 0, OPTION_LIST, AT(devices), RUNNING | FOR_INFO, "DEVICE",
     "cpu (the default), vulkan, vulkan:N, gles, or on Windows d3d11", DEVICE_KINDS(DEVICE_WORD)},
    {"define", 'D', OPTION_LIST, AT(defines), COMPILING, "NAME[=VALUE]",
     "define a macro, a Unity keyword or a specialisation constant", NULL},
    {"include", 'I', OPTION_LIST, AT(include_folders), COMPILING, "DIR", "also look there for included files", NULL},
    {"language", 0, OPTION_CHOICE, AT(language), COMPILING, "LANGUAGE",
     "for a file whose extension does not say", "hlsl fx unity glsl spirv"},
    {"hlsl-2021", 0, OPTION_FLAG, AT(hlsl_2021), COMPILING, NULL,
     "HLSL 2021's rules: &&, || and ?: short-circuit, and a for variable ends with its loop", NULL},
    {"16bit-types", 0, OPTION_FLAG, AT(types_16bit), COMPILING, NULL,
     "make half 16 bits wide, in memory too, as DXC's -enable-16bit-types does", NULL},
    {"profile", 0, OPTION_CHOICE, AT(profile), DISPATCHING | FOR_TEST | FOR_INFO, "API",
     "also hold the shader to that API's minimum limits", "d3d11 gles31 vulkan"},
    {"wave-size", 0, OPTION_CHOICE, AT(wave_size_choice), RUNNING | FOR_WHY | FOR_COMPILE | FOR_EXEC, "LANES",
     "the lanes of a wave on the CPU, by default 32", "4 8 16 32 64 128"},
    {"workers", 0, OPTION_COUNT, AT(workers), RUNNING, "COUNT",
     "how many workers the CPU device has, by default one for each processor", NULL},
    {"serial", 0, OPTION_FLAG, AT(serial), DISPATCHING | FOR_TEST, NULL,
     "one group after another on the CPU, so that append order and racy results repeat", NULL},
    {"schedule", 0, OPTION_SEED, AT(schedule), DISPATCHING | FOR_TEST, "SEED",
     "run groups and waves on the CPU in a shuffled order that the seed fixes", NULL},
    {"precision", 0, OPTION_CHOICE, AT(precision), RUNNING, "PRECISION",
     "low computes mediump, min16 and half values on the CPU in 16 bits, as a phone does", "full low"},
    {"checks", 0, OPTION_CHOICE, AT(checks), DISPATCHING | FOR_TEST, "KIND",
     "also report a kind of finding that is off by default", "overflow"},
    {"trace", 0, OPTION_ID, AT(trace), FOR_RUN | FOR_CHECK, "X,Y,Z",
     "print each line that this one thread runs, with the values that it assigns", NULL},
    {"trace-steps", 0, OPTION_RANGE, AT(trace_limits.first_step), FOR_RUN | FOR_CHECK, "N[-M]",
     "trace only these dispatches, counted from 1", NULL},
    {"trace-kernel", 0, OPTION_TEXT, AT(trace_limits.kernel), FOR_RUN | FOR_CHECK, "NAME", "trace only this kernel", NULL},
    {"trace-lines", 0, OPTION_LINES, AT(trace_limits.first_line), FOR_RUN | FOR_CHECK, "[PATH:]N[-M]",
     "trace only these lines", NULL},
    {"timeout", 0, OPTION_NUMBER, AT(timeout_seconds), RUNNING | FOR_EXEC, "SECONDS",
     "stop a dispatch that runs longer", NULL},
    {"watch", 0, OPTION_FLAG, AT(watch), FOR_RUN | FOR_CHECK | FOR_TEST | FOR_BENCH, NULL,
     "run again whenever a shader, an include, the job or its data changes", NULL},
    {"check", 0, OPTION_FLAG, AT(check), FOR_TEST | FOR_BENCH | FOR_EXEC, NULL, "run under the checker", NULL},
    {"strict", 0, OPTION_FLAG, AT(strict), FOR_CHECK | FOR_TEST | FOR_EXEC, NULL, "fail on warnings too", NULL},
    {"sarif", 0, OPTION_TEXT, AT(sarif_file), FOR_CHECK | FOR_TEST | FOR_INFO | FOR_EXEC, "FILE",
     "also write the diagnostics as SARIF, for code review tools", NULL},
    {"allow", 0, OPTION_TEXT, AT(allow_file), FOR_EXEC, "FILE",
     "findings that are meant, one a line: a kind, then perhaps a resource and a place", NULL},
    {"record", 0, OPTION_TEXT, AT(record_folder), FOR_EXEC, "DIR",
     "write each distinct dispatch there as a job, with its data and what it wrote", NULL},
    {"junit", 0, OPTION_TEXT, AT(junit_file), FOR_TEST, "FILE", "also write the results as JUnit XML", NULL},
    {"coverage", 0, OPTION_TEXT, AT(coverage_file), FOR_RUN | FOR_CHECK | FOR_TEST, "FILE",
     "also write how often each line and branch ran, in lcov's format", NULL},
    {"lines", 0, OPTION_FLAG, AT(lines), FOR_BENCH, NULL, "also show each line's share of the CPU's time", NULL},
    {"update", 0, OPTION_FLAG, AT(update), FOR_TEST, NULL, "write the files that expect steps name", NULL},
    {"tolerance", 0, OPTION_NUMBER, AT(tolerance), FOR_DIFF, "NUMBER",
     "let differences up to this pass, absolute or relative; by default 0", NULL},
    {"only", 0, OPTION_LIST, AT(only), FOR_DIFF, "NAME", "compare only this resource; may be repeated", NULL},
    {"sweep", 0, OPTION_TEXT, AT(sweep), FOR_BENCH, "NAME=A,B,...", "time each value of a define", NULL},
    {"at", 0, OPTION_COUNT, AT(position), FOR_WHY, "COUNT",
     "the value after that many steps of any kind, and not at the job's end", NULL},
    {"follow", 0, OPTION_COUNT, AT(follow), FOR_WHY, "DEPTH",
     "also explain what it read from resources, that many steps back", NULL},
    {"all-variants", 0, OPTION_FLAG, AT(all_variants), FOR_INFO, NULL,
     "compile every combination of the multi_compile keywords", NULL},
    {"man", 0, OPTION_FLAG, AT(manual), FOR_HELP, NULL, "print the manual page, in roff", NULL},
    {"json", 0, OPTION_FLAG, AT(json), COMPILING | FOR_IMPORT | FOR_DEVICES | FOR_EXEC, NULL,
     "print one JSON object, diagnostics included", NULL},
    {"color", 0, OPTION_CHOICE, AT(color), COMPILING | FOR_IMPORT | FOR_DEVICES | FOR_EXEC, "WHEN",
     "whether to use colour; auto means on a terminal", "always never auto"},
    {"help", 'h', OPTION_FLAG, AT(help), ALL, NULL, "explain the command", NULL},
    {"version", 0, OPTION_FLAG, AT(version), FOR_HELP, NULL, "print the version", NULL},
    {0},
};

const term value_forms[] = {
    {"data.csv", "a file's contents: .csv, .npy, .bin, .png, .jpg, .hdr, .exr, .dds or .ktx2"},
    {"zeros:240", "that many elements; zeros:256x256 is a texture, and zeros:256x256:rgba8 gives its format"},
    {"iota:32", "elements whose scalars count from 0"},
    {"random:1000", "seeded floats in [0,1), or integers"},
    {"1,2,3", "a constant's scalars in order, a matrix row by row"},
    {"linear,clamp", "a sampler: point or linear, and clamp, wrap, mirror or border"},
    {0},
};

const term exit_codes[] = {
    {"0", "done; for check, no finding of severity error"},
    {"1", "a finding of severity error, a failed expectation, or a difference"},
    {"2", "bad usage, a bad input file, or a shader that does not compile"},
    {"3", "the device is missing or failed, or the timeout passed"},
    {"130", "stopped by Ctrl-C"},
    {0},
};

const term environment_variables[] = {
    {"TREADLE_CACHE", "where the CPU device keeps compiled kernels; empty keeps none"},
    {"TREADLE_WORKERS", "the default for --workers"},
    {"TREADLE_ISA", "the CPU device's instruction set: avx512, avx2, sse2 or neon"},
    {"TREADLE_DRAFTS", "0 gives even a small first dispatch on the CPU its fastest code"},
    {"TREADLE_RENDERDOC", "the program that replays a capture: qrenderdoc, or a Python with its module"},
    {"NO_COLOR", "turns colour off"},
    {0},
};
/* clang-format on */
