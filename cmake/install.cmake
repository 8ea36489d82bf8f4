# What `cmake --install` and every package hold. No installed file names the prefix, so the tree can be moved.
# Wheels leave out the component `system`.
include(CMakePackageConfigHelpers)

install(TARGETS treadle_command EXPORT treadle)
install(TARGETS ${treadle_libraries} EXPORT treadle RUNTIME LIBRARY COMPONENT system ARCHIVE COMPONENT system)
install(FILES include/treadle.h TYPE INCLUDE)
install(DIRECTORY schema/ DESTINATION ${CMAKE_INSTALL_DATADIR}/treadle)
install(DIRECTORY docs examples TYPE DOC COMPONENT system)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT system)
foreach(folder ${treadle_carried_folders} ${TREADLE_CARRY_LLVM})
    install(DIRECTORY ${folder}/licences TYPE DOC)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/treadle)
install(EXPORT treadle NAMESPACE treadle:: FILE treadle-config.cmake DESTINATION ${package_folder} COMPONENT system)
write_basic_package_version_file(treadle-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/treadle-config-version.cmake DESTINATION ${package_folder} COMPONENT system)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE prefix_from_pc_folder)
list(TRANSFORM archive_dependencies REPLACE "^[^-/].*" "-l\\0" OUTPUT_VARIABLE private_libraries)
list(JOIN private_libraries " " private_libraries)
configure_file(cmake/treadle.pc.in treadle.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/treadle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT system)

# Installs what the command prints when given the remaining arguments.
function(treadle_install_output path)
    cmake_path(GET path FILENAME name)
    cmake_path(GET path PARENT_PATH folder)
    set(output ${PROJECT_BINARY_DIR}/generated/${name})
    add_custom_command(TARGET treadle_command POST_BUILD COMMAND treadle_command ${ARGN} > ${output}
                       BYPRODUCTS ${output})
    install(FILES ${output} DESTINATION ${folder} COMPONENT system)
endfunction()

if(NOT CMAKE_CROSSCOMPILING AND NOT TREADLE_SANITIZE)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
    treadle_install_output(${CMAKE_INSTALL_MANDIR}/man1/treadle.1 help --man)
    treadle_install_output(${CMAKE_INSTALL_DATADIR}/bash-completion/completions/treadle completion bash)
    treadle_install_output(${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_treadle completion zsh)
    treadle_install_output(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d/treadle.fish completion fish)
endif()

# dpkg-shlibdeps finds what is linked. What is opened at run time has to be named here.
if(TREADLE_CARRY_LLVM)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
else()
    set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_DEBIAN_PACKAGE_DEPENDS "libllvm19 | libllvm20 | libllvm21 | libllvm22 | libllvm18 | libllvm17 | libllvm16 | libllvm15")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libvulkan1, mesa-vulkan-drivers | vulkan-icd, libegl1, libgles2, libgl1-mesa-dri")
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_PACKAGE_CONTACT "The treadle authors")
set(CPACK_PACKAGE_DESCRIPTION "Runs HLSL, Effects, Unity, GLSL and SPIR-V compute shaders unmodified on the CPU,
Vulkan and OpenGL ES, and finds their races and other bugs.")
set(CPACK_STRIP_FILES ON)
string(TOLOWER ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_SYSTEM_NAME)
string(REPLACE amd64 x86_64 CPACK_SYSTEM_NAME ${CPACK_SYSTEM_NAME})
include(CPack)
