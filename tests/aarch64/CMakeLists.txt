# The CPU device's run time, cross-compiled, so that NEON kernels can be tested under qemu on another processor.
# The native build of the same file is only for the linters.
add_library(treadle_aarch64_runner_native OBJECT runner.c)
target_include_directories(treadle_aarch64_runner_native PRIVATE ..)

find_program(TREADLE_AARCH64_COMPILER aarch64-linux-gnu-gcc)
find_program(TREADLE_AARCH64_EMULATOR qemu-aarch64)
if(TREADLE_SANITIZE OR NOT TREADLE_AARCH64_COMPILER OR NOT TREADLE_AARCH64_EMULATOR)
    return()
endif()
set(sources cpu/accumulate cpu/load cpu/object base/pool base/float_mode cpu/schedule cpu/target cpu/ir/evaluate
            base/arena base/posix/system base/posix/thread base/report base/text)
list(TRANSFORM sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.c")
add_custom_command(
    OUTPUT runner
    COMMAND ${TREADLE_AARCH64_COMPILER} -std=c11 -O1 -Wall -Wextra -Wconversion -ffp-contract=off -static -ffunction-sections
            -Wl,--gc-sections -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/tests
            ${CMAKE_CURRENT_SOURCE_DIR}/runner.c ${sources} -lm -o runner
    DEPENDS $<TARGET_OBJECTS:treadle_aarch64_runner_native> treadle_aarch64_runner_native treadle_internal # for the headers
    VERBATIM)
add_custom_target(treadle_aarch64_runner ALL DEPENDS runner)

add_executable(treadle_neon command.c $<TARGET_OBJECTS:treadle_command>)
target_link_libraries(treadle_neon PRIVATE treadle_test_support)
target_link_options(treadle_neon PRIVATE LINKER:--wrap=cpu_target_runs_here,--wrap=cpu_code_load,--wrap=cpu_scheduler_run)
add_dependencies(treadle_neon treadle_command)

list(APPEND environment TREADLE_AARCH64_RUNNER=${CMAKE_CURRENT_BINARY_DIR}/runner)
set(environment ${environment} PARENT_SCOPE)
