# Each tests/unit/NAME.c is a cmocka program, and each folder of tests/jobs holds job files for `treadle test`.
treadle_find_libraries(test_dependencies cmocka)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)

if(support_sources)
    add_library(treadle_test_support STATIC ${support_sources})
    target_include_directories(treadle_test_support PUBLIC .)
    target_link_libraries(treadle_test_support PUBLIC treadle_static)
    list(PREPEND test_dependencies treadle_test_support)
endif()

foreach(source ${unit_sources})
    cmake_path(GET source STEM name)
    add_executable(test_${name} ${source})
    target_link_libraries(test_${name} PRIVATE ${test_dependencies} treadle_static)
    add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
