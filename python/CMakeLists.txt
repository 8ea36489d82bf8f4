# The Python package's extension module. It keeps to Python's stable ABI, so one wheel serves 3.11 and all later ones.
if(TREADLE_PYTHON)
    set(Python_EXECUTABLE ${TREADLE_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(treadle_python MODULE ${sources} ../src/base/${treadle_system}/terminal.c)
target_link_libraries(treadle_python PRIVATE treadle_shared)
set_target_properties(treadle_python PROPERTIES OUTPUT_NAME _native.abi3 LIBRARY_OUTPUT_DIRECTORY treadle)

if(SKBUILD)
    # A wheel has no symbolic links, so the library goes by one name.
    set_property(TARGET treadle_shared PROPERTY VERSION)
    set_property(TARGET treadle_shared PROPERTY SOVERSION)
    set_target_properties(treadle_python PROPERTIES INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib)
    install(TARGETS treadle_python DESTINATION treadle)
    install(TARGETS treadle_shared DESTINATION treadle/lib)
    install(FILES ../include/treadle.h DESTINATION treadle/include)
    install(TARGETS treadle_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
    # With this folder of the build tree on PYTHONPATH, the package runs from its sources.
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/treadle)
    file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} treadle/*.py)
    foreach(module ${modules})
        file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
    endforeach()
endif()
