# The Python package's extension module. It keeps to Python's stable ABI, so one wheel serves every later version.
# A wheel's folder `treadle` holds the install components Unspecified and python.
set(TREADLE_PYTHON_PREFIX "" CACHE PATH "A Python to build against without running it, such as another system's")

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
list(APPEND sources ../src/base/${treadle_system}/terminal.c)
if(TREADLE_PYTHON_PREFIX)
    file(GLOB headers ${TREADLE_PYTHON_PREFIX}/include/Python.h ${TREADLE_PYTHON_PREFIX}/include/python3*/Python.h)
    cmake_path(GET headers PARENT_PATH include_folder)
    add_library(treadle_python MODULE ${sources})
    target_include_directories(treadle_python SYSTEM PRIVATE ${include_folder})
else()
    if(TREADLE_PYTHON)
        set(Python_EXECUTABLE ${TREADLE_PYTHON})
    endif()
    find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
    Python_add_library(treadle_python MODULE ${sources})
endif()
target_link_libraries(treadle_python PRIVATE treadle_shared)
set_target_properties(treadle_python PROPERTIES PREFIX "" OUTPUT_NAME _native.abi3 LIBRARY_OUTPUT_DIRECTORY treadle
                      INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${CMAKE_INSTALL_LIBDIR})
install(TARGETS treadle_python DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)

# With this folder of the build tree on PYTHONPATH, the package runs from its sources.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/treadle)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} treadle/*.py)
foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module} SYMBOLIC)
endforeach()

if(WIN32)
    target_compile_definitions(treadle_python PRIVATE MS_WIN64)
    target_link_libraries(treadle_python PRIVATE ${TREADLE_PYTHON_PREFIX}/libs/python3.lib)
    set_target_properties(treadle_python PROPERTIES OUTPUT_NAME _native SUFFIX .pyd)
    file(CREATE_LINK ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR}/treadle/bin SYMBOLIC)
else()
    # A wheel has no symbolic links, so the library goes by the one name that the loader asks for.
    install(PROGRAMS $<TARGET_FILE:treadle_shared> TYPE LIB RENAME $<TARGET_SONAME_FILE_NAME:treadle_shared>
            COMPONENT python EXCLUDE_FROM_ALL)
endif()
