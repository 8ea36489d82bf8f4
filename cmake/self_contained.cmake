# What makes a build need nothing but the system's C library. Every build for Windows is one.
set(CMAKE_INSTALL_LIBDIR lib)
if(WIN32)
    # Kernels have no unwind tables, so longjmp must not walk the stack. Windows 8 is the oldest with all our calls.
    add_compile_definitions(__USE_MINGW_ANSI_STDIO=1 __USE_MINGW_SETJMP_NON_SEH _WIN32_WINNT=0x0602 CJSON_HIDE_SYMBOLS
                            YAML_DECLARE_STATIC)
    add_compile_options(-Wno-float-conversion) # MinGW's isnan and its kin set it off
    add_link_options(-static LINKER:--stack=8388608,--build-id,--no-insert-timestamp)
    set(CMAKE_SHARED_LIBRARY_PREFIX "")
    set(CMAKE_SHARED_MODULE_PREFIX "")
    set(carried_llvm treadle-llvm.dll)
    set(treadle_private_folder ${CMAKE_INSTALL_BINDIR})
else()
    add_compile_options(-ffunction-sections -fdata-sections)
    add_link_options(-static-libstdc++ -static-libgcc LINKER:--gc-sections,--enable-new-dtags,--exclude-libs=ALL)
    add_link_options($<$<CONFIG:Release>:-s>) # installing strips only targets, and a wheel's library is a renamed file
    add_library(treadle_old_glibc STATIC packaging/old_glibc.c)
    list(APPEND TREADLE_LIBRARY_DEPENDENCIES treadle_old_glibc)
    set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/../lib/treadle)
    set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
    set(carried_llvm libtreadle-llvm.so)
    set(treadle_private_folder lib/treadle)
endif()
set_source_files_properties(src/cpu/codegen/llvm.c PROPERTIES COMPILE_DEFINITIONS
                            TREADLE_CARRIED_LLVM="${carried_llvm}")

# A library of its own, so that only a kernel that is not in the cache pays for loading it.
if(TREADLE_CARRY_LLVM)
    file(CREATE_LINK ${TREADLE_CARRY_LLVM}/${carried_llvm} ${PROJECT_BINARY_DIR}/${carried_llvm} SYMBOLIC)
    install(FILES ${TREADLE_CARRY_LLVM}/${carried_llvm} DESTINATION ${treadle_private_folder})
endif()
