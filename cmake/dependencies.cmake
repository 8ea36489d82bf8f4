# Finds the system's libraries. LLVM, Vulkan and EGL are opened at run time, so only their headers are needed.
find_package(Threads REQUIRED)

# Appends each library's path to a list.
function(treadle_find_libraries result)
    foreach(name ${ARGN})
        find_library(TREADLE_LIBRARY_${name} ${name} REQUIRED)
        list(APPEND ${result} ${TREADLE_LIBRARY_${name}})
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

treadle_find_libraries(TREADLE_LIBRARY_DEPENDENCIES glslang-default-resource-limits SPIRV glslang MachineIndependent
                       GenericCodeGen OSDependent OGLCompiler SPIRV-Tools-opt SPIRV-Tools spirv-cross-c-shared cjson
                       xxhash)
list(APPEND TREADLE_LIBRARY_DEPENDENCIES stdc++ m Threads::Threads ${CMAKE_DL_LIBS})
treadle_find_libraries(TREADLE_COMMAND_DEPENDENCIES yaml csv spng stb)
