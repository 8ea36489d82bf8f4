# Two programs that know nothing of treadle, for command/test_import.py to capture.
find_path(TREADLE_RENDERDOC_INCLUDE renderdoc_app.h)
if(NOT TREADLE_RENDERDOC_INCLUDE OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
    return()
endif()
treadle_find_libraries(vulkan_libraries vulkan)
treadle_find_libraries(gles_libraries EGL GLESv2)
foreach(api vulkan gles)
    add_executable(captured_${api} ${api}.c)
    target_link_libraries(captured_${api} PRIVATE ${${api}_libraries} ${CMAKE_DL_LIBS})
    # RenderDoc must be the first library to load, and so must a sanitizer's.
    target_compile_options(captured_${api} PRIVATE -fno-sanitize=all)
    target_link_options(captured_${api} PRIVATE -fno-sanitize=all)
endforeach()
