# Finds the system's libraries. LLVM, Vulkan and EGL are opened at run time, so only their headers are needed.
find_package(Threads REQUIRED)

# Appends each library's path to a list. One whose name ends in a question mark may be missing.
function(treadle_find_libraries result)
    foreach(entry ${ARGN})
        string(REPLACE "?" "" name ${entry})
        find_library(TREADLE_LIBRARY_${name} ${name})
        if(TREADLE_LIBRARY_${name})
            list(APPEND ${result} ${TREADLE_LIBRARY_${name}})
        elseif(name STREQUAL entry)
            message(FATAL_ERROR "treadle needs the library ${name}: docs/install.md lists the packages")
        endif()
    endforeach()
    set(${result} ${${result}} PARENT_SCOPE)
endfunction()

set(llvm_hints)
foreach(major RANGE 15 22)
    list(PREPEND llvm_hints /usr/lib/llvm-${major}/include)
endforeach()
find_path(TREADLE_LLVM_INCLUDE llvm-c/Core.h HINTS ${llvm_hints} REQUIRED)
find_path(TREADLE_SPIRV_CROSS_INCLUDE spirv_cross_c.h PATH_SUFFIXES spirv_cross REQUIRED)
set(TREADLE_DEPENDENCY_INCLUDES ${TREADLE_LLVM_INCLUDE} ${TREADLE_SPIRV_CROSS_INCLUDE})

# Which archives glslang is split into depends on its version, so most are optional.
treadle_find_libraries(TREADLE_LIBRARY_DEPENDENCIES glslang-default-resource-limits SPIRV? glslang
                       MachineIndependent? GenericCodeGen? OSDependent? OGLCompiler?
                       SPIRV-Tools-opt SPIRV-Tools spirv-cross-c-shared cjson xxhash)
list(APPEND TREADLE_LIBRARY_DEPENDENCIES stdc++ m ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})
treadle_find_libraries(TREADLE_JOB_DEPENDENCIES yaml csv spng stb)
