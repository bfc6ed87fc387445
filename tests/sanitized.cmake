# build/sanitized/ holds a second copy of the library, the program and the CPU's kernels, under
# AddressSanitizer and UBSan. The tests' own objects are compiled once, and linked with either copy.
set(SANITIZED_FOLDER ${PROJECT_BINARY_DIR}/sanitized)
set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)

# These run on the plain build alone. The stand-in's fibers and guard pages defeat AddressSanitizer.
set(PLAIN_SUITES stand_in)
# In these suites the kernels that are compiled at run time are instrumented too.
set(SUITES_WITH_SANITIZED_KERNELS compiler device nuts)
# These leave their long statistical tests to the plain build.
set(SUITES_WITHOUT_STATISTICS compiler dlm mixture summary)
# These scripts run the sanitized program alone. The rest need the plain one, for its speed or to
# load it into Python, run it on the stand-in or cap its memory.
set(SANITIZED_SCRIPTS command_line csv forecast text)
list(TRANSFORM SANITIZED_SCRIPTS PREPEND end_to_end.)

# Makes `copy`, a new target, the sanitized form of `original`.
function(sanitize_as copy original)
  get_target_property(sources ${original} SOURCES)
  get_target_property(folder ${original} SOURCE_DIR)
  list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
  target_sources(${copy} PRIVATE ${sources})
  target_include_directories(${copy} PRIVATE $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${copy} PRIVATE
    $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS> KILOCHAIN_SANITIZED)
  # GCC warns falsely about instrumented code, and the original has been checked.
  target_compile_options(${copy} PRIVATE
    $<TARGET_PROPERTY:${original},COMPILE_OPTIONS> ${SANITIZERS} -Og -g1 -w)
  target_link_options(${copy} PUBLIC ${SANITIZERS})
  set_target_properties(${copy} PROPERTIES
    EXPORT_COMPILE_COMMANDS OFF RUNTIME_OUTPUT_DIRECTORY ${SANITIZED_FOLDER})
endfunction()

add_library(sanitized_host OBJECT)
sanitize_as(sanitized_host host)
target_link_libraries(sanitized_host PUBLIC $<TARGET_PROPERTY:host,INTERFACE_LINK_LIBRARIES>)
get_directory_property(embedded DIRECTORY ${PROJECT_SOURCE_DIR}/host DEFINITION embedded)
set_source_files_properties(${PROJECT_BINARY_DIR}/host/embedded_files.c
  PROPERTIES OBJECT_DEPENDS "${embedded}")

add_library(sanitized_kernels MODULE)
sanitize_as(sanitized_kernels cpu_baseline)
target_link_libraries(sanitized_kernels PRIVATE m)
set_target_properties(sanitized_kernels PROPERTIES PREFIX "" OUTPUT_NAME cpu_baseline
  LIBRARY_OUTPUT_DIRECTORY ${SANITIZED_FOLDER}/${KILOCHAIN_MODULES})

add_library(sanitized_library SHARED)
target_link_libraries(sanitized_library PRIVATE sanitized_host)
set_target_properties(sanitized_library PROPERTIES
  OUTPUT_NAME kilochain LIBRARY_OUTPUT_DIRECTORY ${SANITIZED_FOLDER})

add_executable(sanitized_cli)
sanitize_as(sanitized_cli cli)
target_link_libraries(sanitized_cli PRIVATE
  sanitized_library PkgConfig::GLIB PkgConfig::FORMATS stdc++ m)
set_target_properties(sanitized_cli PROPERTIES OUTPUT_NAME kilochain)
add_dependencies(sanitized_cli sanitized_kernels)

# A report must not pass for the exit status of a refusal. GLib's slices would hide leaks.
set(sanitized_environment ${test_environment} KILOCHAIN_CPU=baseline G_SLICE=always-malloc
  ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1
  UBSAN_OPTIONS=exitcode=99:print_stacktrace=1)

function(add_sanitized_suite suite)
  set(program sanitized_${suite}_tests)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE ${suite}_objects sanitized_host)
  set_target_properties(${program} PROPERTIES
    OUTPUT_NAME ${suite}_tests RUNTIME_OUTPUT_DIRECTORY ${SANITIZED_FOLDER})
  add_dependencies(${program} sanitized_kernels)
  if(suite IN_LIST SUITES_WITH_SANITIZED_KERNELS)
    list(JOIN SANITIZERS " " flags)
    set(compiler "cc ${flags}")
    if(suite STREQUAL "compiler") # It builds many kernels and hardly runs them. The last -O counts.
      set(compiler "sh -c 'exec ${compiler} \"$@\" -Og' cc")
    endif()
    list(APPEND sanitized_environment "KILOCHAIN_CC=${compiler}")
  endif()
  if(suite IN_LIST SUITES_WITHOUT_STATISTICS)
    list(APPEND sanitized_environment KILOCHAIN_TEST_DEVICE=slow-cpu)
  endif()
  add_test(NAME ${suite}.sanitized COMMAND ${program} --gtest_brief=1)
  set_tests_properties(${suite}.sanitized PROPERTIES ENVIRONMENT "${sanitized_environment}")
endfunction()
