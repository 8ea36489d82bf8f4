# The parts of other projects that treadle links, as static libraries. tools/build-dependencies runs this.
# Each is installed under the name, and with the headers, that a distribution gives it.
cmake_minimum_required(VERSION 3.22)
project(treadle_dependencies LANGUAGES C CXX)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG") # half the time of -O2 to build, and none of it runs in a dispatch
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-w -ffunction-sections -fdata-sections -fvisibility=hidden)
add_custom_target(wanted)

function(want)
    add_dependencies(wanted ${ARGN})
    install(TARGETS ${ARGN} ARCHIVE DESTINATION lib COMPONENT wanted)
endfunction()

# keep(DESTINATION PACKAGE PATTERN...)
function(keep destination package)
    list(TRANSFORM ARGN PREPEND ${SOURCES}/${package}/)
    file(GLOB files ${ARGN})
    install(FILES ${files} DESTINATION ${destination} COMPONENT wanted)
endfunction()

# library(NAME PACKAGE PATTERN...), for a project that needs no configuring.
function(library name package)
    list(TRANSFORM ARGN PREPEND ${SOURCES}/${package}/)
    file(GLOB files ${ARGN})
    add_library(${name} STATIC ${files})
    want(${name})
endfunction()

set(SPIRV-Headers_SOURCE_DIR ${SOURCES}/spirv-headers)
set(SPIRV_SKIP_TESTS ON CACHE BOOL "")
set(SPIRV_SKIP_EXECUTABLES ON CACHE BOOL "")
set(SPIRV_WERROR OFF CACHE BOOL "")
add_subdirectory(${SOURCES}/spirv-tools spirv-tools EXCLUDE_FROM_ALL)
target_precompile_headers(SPIRV-Tools-static PRIVATE <algorithm> <sstream> <regex>
                          ${SOURCES}/spirv-tools/source/val/validation_state.h)
want(SPIRV-Tools-static)
keep(include/spirv-tools spirv-tools include/spirv-tools/libspirv.h*)
keep(include/spirv/unified1 spirv-headers include/spirv/unified1/*.h)

set(ENABLE_OPT OFF CACHE BOOL "")
set(ENABLE_HLSL OFF CACHE BOOL "")
set(ENABLE_SPVREMAPPER OFF CACHE BOOL "")
set(ENABLE_GLSLANG_BINARIES OFF CACHE BOOL "")
set(BUILD_EXTERNAL OFF CACHE BOOL "")
add_subdirectory(${SOURCES}/glslang glslang EXCLUDE_FROM_ALL)
want(glslang glslang-default-resource-limits)
keep(include/glslang/Public glslang glslang/Public/*.h)
keep(include/glslang/Include glslang glslang/Include/*.h)
keep(include/glslang/MachineIndependent glslang glslang/MachineIndependent/*.h)
keep(include/glslang/SPIRV glslang SPIRV/*.h SPIRV/*.hpp*)
install(FILES ${PROJECT_BINARY_DIR}/include/glslang/build_info.h DESTINATION include/glslang COMPONENT wanted)

library(spirv-cross-c spirv-cross spirv_cross.cpp spirv_cross_c.cpp spirv_cross_parsed_ir.cpp spirv_parser.cpp
        spirv_cfg.cpp spirv_glsl.cpp)
target_compile_definitions(spirv-cross-c PRIVATE SPIRV_CROSS_C_API_GLSL=1)
set_target_properties(spirv-cross-c PROPERTIES UNITY_BUILD ON)
keep(include/spirv_cross spirv-cross spirv_cross_c.h spirv.h)

keep(licences/glslang glslang LICENSE.txt)
foreach(package spirv-tools spirv-headers spirv-cross)
    keep(licences/${package} ${package} LICENSE)
endforeach()
if(NOT ALL)
    return()
endif()

# These APIs are opened at run time, and their headers are the same for every system.
install(DIRECTORY ${SOURCES}/headers/ DESTINATION include COMPONENT wanted)

library(cjson cjson cJSON.c)
target_compile_definitions(cjson PRIVATE CJSON_HIDE_SYMBOLS ENABLE_LOCALES)
keep(include/cjson cjson cJSON.h)
keep(licences/cjson cjson LICENSE)

library(xxhash xxhash xxhash.c)
keep(include xxhash xxhash.h)
keep(licences/xxhash xxhash LICENSE)

library(yaml libyaml src/*.c)
target_include_directories(yaml PRIVATE ${SOURCES}/libyaml/include)
target_compile_definitions(yaml PRIVATE YAML_DECLARE_STATIC YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2
                                        YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
keep(include libyaml include/yaml.h)
keep(licences/libyaml libyaml License)

library(csv libcsv libcsv.c)
target_include_directories(csv PRIVATE ${SOURCES}/libcsv)
keep(include libcsv csv.h)
keep(licences/libcsv libcsv COPYING.LESSER)

library(z zlib adler32.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c zutil.c)
keep(include zlib zlib.h zconf.h)
keep(licences/zlib zlib LICENSE)

configure_file(${SOURCES}/libpng1.6/scripts/pnglibconf.h.prebuilt png/pnglibconf.h COPYONLY)
library(png libpng1.6 png.c png[egmprsw]*.c pngtrans.c)
target_include_directories(png PRIVATE ${PROJECT_BINARY_DIR}/png ${SOURCES}/zlib)
target_compile_definitions(png PRIVATE PNG_ARM_NEON_OPT=0)
keep(include libpng1.6 png.h pngconf.h)
install(FILES ${PROJECT_BINARY_DIR}/png/pnglibconf.h DESTINATION include COMPONENT wanted)
keep(licences/libpng libpng1.6 LICENSE)

file(CONFIGURE OUTPUT stb.c CONTENT "#include <stb_image.h>\n#include <stb_image_write.h>\n")
add_library(stb STATIC ${PROJECT_BINARY_DIR}/stb.c)
target_include_directories(stb PRIVATE ${SOURCES}/libstb)
target_compile_definitions(stb PRIVATE STB_IMAGE_IMPLEMENTATION STB_IMAGE_WRITE_IMPLEMENTATION STBI_ONLY_JPEG
                                       STBI_ONLY_HDR)
want(stb)
keep(include/stb libstb stb_image.h stb_image_write.h)
keep(licences/stb libstb LICENSE)

library(zstd libzstd lib/common/*.c lib/decompress/*.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTDLIB_VISIBLE= ZSTDERRORLIB_VISIBLE=)
keep(include libzstd lib/zstd.h lib/zstd_errors.h)
keep(licences/zstd libzstd LICENSE)

# For the tests, so no package holds it.
library(cmocka cmocka src/cmocka.c)
target_include_directories(cmocka PRIVATE ${SOURCES}/cmocka/include)
target_compile_definitions(cmocka PRIVATE CMOCKA_STATIC HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_STRINGS_H HAVE_UNISTD_H
                                          HAVE_STRUCT_TIMESPEC HAVE_SNPRINTF HAVE_VSNPRINTF)
keep(include cmocka include/cmocka.h)
