# The two libraries that users link, treadle::treadle and treadle::static. Each shows only the treadle_ symbols.
add_library(treadle_shared SHARED $<TARGET_OBJECTS:treadle_objects>)
target_link_libraries(treadle_shared PRIVATE ${TREADLE_LIBRARY_DEPENDENCIES})
set_target_properties(treadle_shared PROPERTIES EXPORT_NAME treadle VERSION ${PROJECT_VERSION}
                                                SOVERSION ${PROJECT_VERSION_MAJOR})

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    # glslang's archives would otherwise be exported too.
    target_link_options(treadle_shared PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)

    # The kernel cache is off without an id, and not every linker writes one unasked.
    list(APPEND TREADLE_LIBRARY_DEPENDENCIES -Wl,--build-id)
    target_link_options(treadle_shared PRIVATE LINKER:--build-id)

    # In an archive, hidden names such as arena_allocate would still clash with a user's. One object can keep them local.
    add_custom_command(
        OUTPUT treadle.o
        COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o treadle.o $<TARGET_OBJECTS:treadle_objects>
        COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=treadle_* treadle.o
        DEPENDS treadle_objects $<TARGET_OBJECTS:treadle_objects>
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(treadle_static STATIC treadle.o)
else()
    add_library(treadle_static STATIC $<TARGET_OBJECTS:treadle_objects>)
endif()
target_link_libraries(treadle_static INTERFACE ${TREADLE_LIBRARY_DEPENDENCIES})
set_target_properties(treadle_static PROPERTIES EXPORT_NAME static)

foreach(library treadle_shared treadle_static)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME treadle LINKER_LANGUAGE C)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(treadle::treadle ALIAS treadle_shared)
add_library(treadle::static ALIAS treadle_static)
