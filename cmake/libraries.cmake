# The two libraries that users link, treadle::treadle and treadle::static. Each shows only the treadle_ symbols.
add_library(treadle_shared SHARED $<TARGET_OBJECTS:treadle_objects>)
target_link_libraries(treadle_shared PRIVATE ${TREADLE_LIBRARY_DEPENDENCIES})
set_target_properties(treadle_shared PROPERTIES EXPORT_NAME treadle VERSION ${PROJECT_VERSION}
                                                SOVERSION ${PROJECT_VERSION_MAJOR})

treadle_export_only_ours(treadle_shared)

# MinGW's own import library is not in the form that Microsoft's linker expects. This one suits both.
function(treadle_write_import_library library name)
    if(NOT WIN32)
        return()
    endif()
    find_program(TREADLE_DLLTOOL llvm-dlltool HINTS ${TREADLE_LLVM_INCLUDE}/../bin REQUIRED)
    set_target_properties(${library} PROPERTIES IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
    target_link_options(${library} PRIVATE LINKER:--output-def=${PROJECT_BINARY_DIR}/${name}.def)
    add_custom_command(TARGET ${library} POST_BUILD COMMAND ${TREADLE_DLLTOOL} -m i386:x86-64 -D ${name}.dll
                       -d ${name}.def -l $<TARGET_LINKER_FILE:${library}>)
endfunction()

treadle_write_import_library(treadle_shared treadle)
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    # The kernel cache is off without an id, and not every linker writes one unasked.
    list(APPEND TREADLE_LIBRARY_DEPENDENCIES -Wl,--build-id)
    target_link_options(treadle_shared PRIVATE LINKER:--build-id)

endif()
set(treadle_libraries treadle_shared)

# A self-contained package has no archive, which could not find the LLVM that it carries.
if(NOT WIN32 AND NOT TREADLE_CARRY_LLVM)
    set(archive_dependencies ${TREADLE_LIBRARY_DEPENDENCIES})
    if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
        # In an archive, hidden names such as arena_allocate would still clash with a user's. One object can keep them
        # local, and take in the libraries that only the build's cache has.
        set(carried)
        foreach(folder ${treadle_carried_folders})
            file(GLOB archives ${folder}/lib/*.a)
            list(APPEND carried ${archives})
            list(REMOVE_ITEM archive_dependencies ${archives})
        endforeach()
        add_custom_command(
            OUTPUT treadle.o
            COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o treadle.o $<TARGET_OBJECTS:treadle_objects>
                    --start-group ${carried} --end-group
            # objcopy leaves C++'s unique symbols global, unless they are weak first.
            COMMAND ${CMAKE_NM} --portability treadle.o | sed -n -e "s/ u .*//p" -e "1a# never empty" > unique.txt
            COMMAND ${CMAKE_OBJCOPY} --weaken-symbols=unique.txt treadle.o
            COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=treadle_* treadle.o
            DEPENDS treadle_objects $<TARGET_OBJECTS:treadle_objects>
            COMMAND_EXPAND_LISTS VERBATIM)
        add_library(treadle_static STATIC treadle.o)
    else()
        add_library(treadle_static STATIC $<TARGET_OBJECTS:treadle_objects>)
    endif()
    target_link_libraries(treadle_static INTERFACE ${archive_dependencies})
    set_target_properties(treadle_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)
    add_library(treadle::static ALIAS treadle_static)
    list(APPEND treadle_libraries treadle_static)
endif()

foreach(library ${treadle_libraries})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME treadle)
    target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(treadle::treadle ALIAS treadle_shared)
