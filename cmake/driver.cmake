# The Vulkan driver and its manifest. They go where no loader looks, so only a program that is pointed there sees them.
if(NOT treadle_private_folder)
    set(treadle_private_folder ${CMAKE_INSTALL_LIBDIR}/treadle)
endif()

treadle_sources(driver_sources driver)
add_library(treadle_driver_objects OBJECT ${driver_sources})
target_compile_definitions(treadle_driver_objects PRIVATE DRIVER_MAJOR=${PROJECT_VERSION_MAJOR}
                           DRIVER_MINOR=${PROJECT_VERSION_MINOR} DRIVER_PATCH=${PROJECT_VERSION_PATCH})

add_library(treadle_driver MODULE $<TARGET_OBJECTS:treadle_driver_objects>)
target_link_libraries(treadle_driver PRIVATE treadle_jobs) # of which it takes only the decompression of blocks
set_target_properties(treadle_driver PROPERTIES OUTPUT_NAME treadle-vulkan LINKER_LANGUAGE CXX)
if(APPLE)
    target_link_options(treadle_driver PRIVATE LINKER:-exported_symbol,_vk_icd*)
elseif(NOT WIN32)
    # The loader unloads a driver with its last instance, and handlers for fork would be left pointing into it.
    target_link_options(treadle_driver PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/driver.map,-z,nodelete)
    set_target_properties(treadle_driver PROPERTIES INSTALL_RPATH $ORIGIN)
endif()

if(WIN32)
    set(library_path ".\\\\$<TARGET_FILE_NAME:treadle_driver>")
else()
    set(library_path "./$<TARGET_FILE_NAME:treadle_driver>")
endif()
file(GENERATE OUTPUT treadle_icd.json CONTENT
     "{\"file_format_version\": \"1.0.1\", \"ICD\": {\"library_path\": \"${library_path}\", \"api_version\": \"1.3.0\"}}\n")

cmake_path(ABSOLUTE_PATH treadle_private_folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE from_command)
cmake_path(RELATIVE_PATH from_command BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR})
set_source_files_properties(src/cli/installed.c PROPERTIES COMPILE_DEFINITIONS PRIVATE_FOLDER_FROM_COMMAND="${from_command}")
add_dependencies(treadle_products treadle_driver)

if(TREADLE_INSTALL)
    install(TARGETS treadle_driver DESTINATION ${treadle_private_folder})
    install(FILES ${PROJECT_BINARY_DIR}/treadle_icd.json DESTINATION ${treadle_private_folder})
endif()
