cmake_minimum_required(VERSION 3.22)
file(STRINGS include/treadle.h version_line REGEX "define TREADLE_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(treadle VERSION ${version} DESCRIPTION "Run and check compute shaders" LANGUAGES C CXX)

option(TREADLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TREADLE_INSTALL "Install the command, the libraries and their files" ${PROJECT_IS_TOP_LEVEL})
option(TREADLE_WERROR "Treat warnings as errors" OFF)
set(TREADLE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_FLAGS_SANITIZE "-O1 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -ffp-contract=off
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>) # as glslang is built, or UBSan asks for its type information
if(TREADLE_WERROR)
    add_compile_options(-Werror)
endif()
if(TREADLE_SANITIZE)
    add_compile_options(-fsanitize=${TREADLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${TREADLE_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include_directories(include src)
include_directories(SYSTEM ${TREADLE_DEPENDENCY_INCLUDES})

# The archives that a shared library holds would otherwise be exported too.
function(treadle_export_only_ours library)
    if(APPLE)
        target_link_options(${library} PRIVATE LINKER:-exported_symbol,_treadle_*)
    else()
        target_link_options(${library} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
    endif()
endfunction()

if(WIN32 OR TREADLE_CARRY_LLVM)
    include(cmake/self_contained.cmake)
endif()

# The sources under the given folders of src/.
function(treadle_sources result)
    list(TRANSFORM ARGN REPLACE ".+" "src/\\0/*.c" OUTPUT_VARIABLE c_patterns)
    list(TRANSFORM ARGN REPLACE ".+" "src/\\0/*.cpp" OUTPUT_VARIABLE cpp_patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${c_patterns} ${cpp_patterns})
    set(${result} ${sources} PARENT_SCOPE)
endfunction()

if(WIN32)
    set(treadle_system windows)
else()
    set(treadle_system posix)
endif()
file(GLOB base_sources CONFIGURE_DEPENDS src/base/*.c src/base/*.cpp)
treadle_sources(library_sources base/${treadle_system} spirv hlsl glsl runtime cpu gpu vulkan gles)
add_library(treadle_objects OBJECT ${base_sources} ${library_sources})
include(cmake/libraries.cmake)

# For the command and the tests, which also call what the installed libraries hide.
add_library(treadle_internal STATIC $<TARGET_OBJECTS:treadle_objects>)
target_link_libraries(treadle_internal PUBLIC ${TREADLE_LIBRARY_DEPENDENCIES})

treadle_sources(job_sources data job)
add_library(treadle_jobs STATIC ${job_sources})
target_link_libraries(treadle_jobs PUBLIC treadle_internal ${TREADLE_JOB_DEPENDENCIES})

treadle_sources(command_sources cli)
add_executable(treadle_command ${command_sources})
add_executable(treadle::command ALIAS treadle_command)
target_link_libraries(treadle_command PRIVATE treadle_jobs)
set_target_properties(treadle_command PROPERTIES OUTPUT_NAME treadle EXPORT_NAME command)

# Built by the scripts in tools/, and named here only for the linters.
add_library(treadle_packaging OBJECT EXCLUDE_FROM_ALL packaging/llvm.c packaging/llvm_passes.cpp packaging/old_glibc.c)

add_custom_target(treadle_products DEPENDS ${treadle_libraries} treadle_command)

if(TREADLE_INSTALL)
    include(cmake/install.cmake)
endif()
if(TREADLE_TESTS)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(tests)
endif()
if(SKBUILD OR TREADLE_PYTHON_PREFIX OR (TREADLE_TESTS AND TREADLE_PYTHON AND NOT TREADLE_SANITIZE))
    add_subdirectory(python)
endif()
