# The libFuzzer targets, as a project of their own, since they need Clang and an instrumented library. See README.md.
cmake_minimum_required(VERSION 3.22)
project(treadle_fuzz LANGUAGES C CXX)

set(sanitizers address,undefined)
add_compile_options(-O1 -g1 -fsanitize=fuzzer-no-link,${sanitizers} -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,${sanitizers})
add_subdirectory(.. treadle EXCLUDE_FROM_ALL)

foreach(name preprocessor parser spirv)
    add_executable(${name} ${name}.c fuzz.c)
    target_include_directories(${name} PRIVATE ../include ../src)
    target_link_libraries(${name} PRIVATE treadle_internal)
endforeach()
