# Builds the C examples against an installed treadle. treadle's own build includes this file too.
cmake_minimum_required(VERSION 3.22)
project(treadle_examples LANGUAGES C)

if(NOT TARGET treadle::treadle)
    find_package(treadle REQUIRED)
endif()

foreach(name add particles raw-buffer reduction unity wave)
    add_executable(example-${name} ${name}/main.c)
    target_link_libraries(example-${name} PRIVATE treadle::treadle)
endforeach()

add_executable(example-bundle bundle/main.c)
target_link_libraries(example-bundle PRIVATE treadle::runtime)
