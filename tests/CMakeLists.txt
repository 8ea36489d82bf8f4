# unit/NAME.c is a cmocka program. Each folder of jobs/ holds job files, which `treadle test` runs on every device.
# command/ and install/ use treadle from outside, through pytest.
set(TREADLE_PYTHON "" CACHE FILEPATH "A Python with tools/requirements.txt; without one, the pytest suites are left out")

# The driver's and LLVM's own leaks are not ours to fix. ASan's guess at the thread-local storage of a library that was
# opened late is wrong at some addresses, and crashes its search for leaks.
set(environment TREADLE_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache ASAN_OPTIONS=intercept_tls_get_addr=0
                TREADLE_DRAFTS=0 # or the tests, which are small, would seldom see the full code
                LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt:print_suppressions=0)
if(CMAKE_CROSSCOMPILING)
    # Windows looks for a program's libraries beside it, and then on the path.
    list(APPEND environment TREADLE_EMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR} WINEPATH=${PROJECT_BINARY_DIR})
else()
    add_subdirectory(aarch64)
endif()
set(vulkan_validation VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
                      VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)

# treadle_add_test(NAME COMMAND ... [ENVIRONMENT ...]). Exit code 77 is a skip.
function(treadle_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
    if(WIN32 AND NOT TREADLE_CARRY_LLVM AND name MATCHES "^(api_cpu|driver/threads|command|python)$")
        set(test_COMMAND sh -c "echo It needs tools/build-llvm-windows && exit 77") # the first two wait for a kernel
    endif()
    add_test(NAME ${name} COMMAND ${test_COMMAND} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment};${test_ENVIRONMENT}" SKIP_RETURN_CODE 77
                         TIMEOUT 600 FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)")
    if(WIN32 AND NOT TREADLE_CARRY_LLVM)
        set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "with LLVM [0-9 to]+, and found none")
    endif()
endfunction()

treadle_find_libraries(cmocka cmocka)
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(treadle_test_support STATIC ${support_sources} ../include/treadle.h)
set_target_properties(treadle_test_support PROPERTIES LINKER_LANGUAGE C)
target_include_directories(treadle_test_support PUBLIC .)
target_link_libraries(treadle_test_support PUBLIC treadle_jobs ${cmocka})

# Only compiled here, so that they keep up with the library. fuzz/README.md says how to run them.
file(GLOB fuzz_sources CONFIGURE_DEPENDS ../fuzz/*.c)
add_library(treadle_fuzz_targets OBJECT ${fuzz_sources})

add_custom_target(thread_tests)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
if(WIN32)
    add_link_options(-B/usr/bin -fuse-ld=lld) # MinGW's linker takes seconds for each program
    list(APPEND unit_sources windows/windows.c)
    list(FILTER unit_sources EXCLUDE REGEX "/mutants.c$") # it needs regex.h
    list(APPEND environment TREADLE_LLVM=${PROJECT_BINARY_DIR}/treadle-llvm.dll) # the programs are in another folder
endif()
foreach(source ${unit_sources})
    cmake_path(GET source STEM name)
    add_executable(test_${name} ${source})
    target_link_libraries(test_${name} PRIVATE treadle_test_support)
    treadle_add_test(${name} COMMAND test_${name} ENVIRONMENT ${vulkan_validation})
    if(name MATCHES "pool")
        add_dependencies(thread_tests test_${name})
        set_tests_properties(${name} PROPERTIES LABELS threads)
    endif()
endforeach()
add_subdirectory(driver)
add_subdirectory(captures)
treadle_add_test(api/vulkan COMMAND test_api vulkan ENVIRONMENT ${vulkan_validation})
treadle_add_test(api/gles COMMAND test_api gles)

# treadle_add_jobs(LABEL DEVICE [VARIABLE=VALUE ...]): a test for each folder of jobs/.
function(treadle_add_jobs label device)
    set(command $<TARGET_FILE:$<IF:$<STREQUAL:${label},neon>,treadle_neon,treadle_command>>)
    file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true jobs/*)
    foreach(folder ${folders})
        cmake_path(GET folder FILENAME name)
        treadle_add_test(${label}/${name} COMMAND sh run-jobs.sh ${command} ${device} jobs/${name}
                         ENVIRONMENT ${ARGN})
    endforeach()
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    treadle_add_jobs(avx512 cpu TREADLE_ISA=avx512)
    treadle_add_jobs(avx2 cpu TREADLE_ISA=avx2)
    if(NOT TREADLE_SANITIZE)
        treadle_add_jobs(sse2 cpu TREADLE_ISA=sse2)
    endif()
    if(TARGET treadle_neon)
        treadle_add_jobs(neon cpu TREADLE_ISA=neon)
    endif()
else()
    treadle_add_jobs(cpu cpu)
endif()
treadle_add_jobs(drafts cpu TREADLE_DRAFTS=1)
treadle_add_jobs(vulkan vulkan ${vulkan_validation} TREADLE_VULKAN_BOUNDS=device)
# The guards are the same on every system. Wine has a Vulkan loader of its own, which takes no driver for Windows.
if(NOT WIN32)
    treadle_add_jobs(vulkan-guards vulkan ${vulkan_validation} TREADLE_VULKAN_BOUNDS=shader)
    treadle_add_jobs(driver vulkan ${vulkan_validation} VK_ICD_FILENAMES=${PROJECT_BINARY_DIR}/treadle_icd.json)
    set_tests_properties(driver/draw PROPERTIES PASS_REGULAR_EXPRESSION "cannot draw")
endif()
if(WIN32)
    treadle_add_test(d3d11 COMMAND sh run-d3d11.sh $<TARGET_FILE:treadle_command>)
    set(host_command ${PROJECT_BINARY_DIR}/../treadle)
else()
    set(host_command $<TARGET_FILE:treadle_command>)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    treadle_add_test(bundle COMMAND sh run-bundle.sh ${host_command} $<TARGET_FILE:example-bundle>
                     ${CMAKE_CURRENT_BINARY_DIR}/fall.treadle)
endif()
treadle_add_jobs(gles gles)
# Mesa can pose as a driver of version 3.1 that can neither copy a texture nor view a part of one.
set(gles31 MESA_GLES_VERSION_OVERRIDE=3.1
           "MESA_EXTENSION_OVERRIDE=-GL_OES_texture_view -GL_EXT_texture_view -GL_OES_copy_image -GL_EXT_copy_image")
treadle_add_test(gles31/unit COMMAND test_gpu gles ENVIRONMENT ${gles31})
foreach(name gpu draw)
    treadle_add_test(gles31/${name} COMMAND sh run-jobs.sh $<TARGET_FILE:treadle_command> gles jobs/${name} ENVIRONMENT ${gles31})
endforeach()

# treadle_add_pytest(NAME PATH...), under the command in ${python}.
set(python ${TREADLE_PYTHON})
function(treadle_add_pytest name)
    treadle_add_test(${name} COMMAND ${python} -B -m pytest -q -p no:cacheprovider ${ARGN}
                     ENVIRONMENT TREADLE_BUILD=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endfunction()

if(WIN32 AND NOT TREADLE_CARRY_LLVM)
    treadle_add_test(command) # as skips
    treadle_add_test(python)
elseif(TREADLE_PYTHON)
    file(GLOB suites CONFIGURE_DEPENDS command/test_*.py)
    foreach(suite ${suites})
        cmake_path(GET suite STEM name)
        treadle_add_pytest(command/${name} ${suite})
    endforeach()
    if(WIN32)
        # The suites of the command stay on this side, where their other tools are, and start it through a script.
        file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/treadle CONTENT
             "#!/bin/sh\nexec '${CMAKE_CROSSCOMPILING_EMULATOR}' '$<TARGET_FILE:treadle_command>' \"$@\"\n"
             FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
        set(python ${CMAKE_CROSSCOMPILING_EMULATOR} ${TREADLE_PYTHON_PREFIX}/python.exe)
        treadle_add_pytest(python python ../examples/heat)
    elseif(NOT TREADLE_SANITIZE) # a sanitized library can only be loaded by a sanitized program
        treadle_add_pytest(python python ../examples/heat)
        treadle_add_pytest(install install)
        set_tests_properties(install PROPERTIES COST 1000 TIMEOUT 3600) # it builds treadle twice, so it starts first
    endif()
endif()
