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

foreach(part ${PARTS})
    include(${part}.cmake)
endforeach()
