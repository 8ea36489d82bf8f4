# treadle::runtime, which has the same API as the full library, runs bundles, and holds no compiler.
add_library(treadle_runtime SHARED packaging/no_compiler.c)
add_library(treadle::runtime ALIAS treadle_runtime)
set_target_properties(treadle_runtime PROPERTIES OUTPUT_NAME treadle-runtime EXPORT_NAME runtime LINKER_LANGUAGE CXX
                                                 VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(treadle_runtime INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
treadle_export_only_ours(treadle_runtime)
treadle_write_import_library(treadle_runtime treadle-runtime)

# The compilers' own libraries are not offered, so the link fails should anything come to need them.
set(runtime_dependencies ${TREADLE_LIBRARY_DEPENDENCIES})
list(FILTER runtime_dependencies EXCLUDE REGEX "glslang|SPIRV|spirv|Independent|CodeGen|OSDep|OGLComp")
target_link_libraries(treadle_runtime PRIVATE $<TARGET_FILE:treadle_internal> ${runtime_dependencies})
add_dependencies(treadle_runtime treadle_internal)
if(NOT APPLE AND NOT WIN32 AND NOT TREADLE_SANITIZE)
    target_link_options(treadle_runtime PRIVATE LINKER:-z,defs)
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/treadle.h)
file(READ include/treadle.h public_header)
string(REGEX MATCHALL "TREADLE_API[^;(#]*treadle_[a-z0-9_]+\\(" public_functions "${public_header}")
list(TRANSFORM public_functions REPLACE "^.*[^a-z0-9_](treadle_[a-z0-9_]+)\\($" "LINKER:-u,$<$<PLATFORM_ID:Darwin>:_>\\1")
target_link_options(treadle_runtime PRIVATE ${public_functions})
list(APPEND treadle_libraries treadle_runtime)
