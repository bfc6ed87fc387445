find_package(GTest REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC host GTest::gmock)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               GTEST_DONT_DEFINE_FAIL=1)
# C++17 cannot name the members that it sets, and the API's structures default the rest to zero.
target_compile_options(test_support PUBLIC -Wno-missing-field-initializers)

set(STAND_IN_FOLDER ${PROJECT_BINARY_DIR}/stand-in)
add_subdirectory(stand_in)

set(test_environment KILOCHAIN_CACHE=${PROJECT_BINARY_DIR}/test-cache)
include(sanitized.cmake)
add_subdirectory(fuzz)

# Each folder with *_test.cc files is a suite: the program FOLDER_tests. One that opens the tested
# device runs again on the stand-in, and most run again under the sanitizers.
file(GLOB test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cc)
list(TRANSFORM test_files REPLACE "/.*" "" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cc)
  add_library(${suite}_objects OBJECT ${sources})
  target_link_libraries(${suite}_objects PUBLIC test_support)
  add_executable(${suite}_tests)
  target_link_libraries(${suite}_tests PRIVATE ${suite}_objects host)
  add_dependencies(${suite}_tests modules stand_in)
  add_test(NAME ${suite} COMMAND ${suite}_tests --gtest_brief=1)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "${test_environment}")
  if(NOT suite IN_LIST PLAIN_SUITES)
    add_sanitized_suite(${suite})
  endif()
  execute_process(COMMAND grep -rqE "TestDevice|tested_device" ${CMAKE_CURRENT_SOURCE_DIR}/${suite}
                  RESULT_VARIABLE is_absent)
  if(NOT is_absent AND NOT suite STREQUAL stand_in)
    add_test(NAME ${suite}.stand-in COMMAND ${suite}_tests --gtest_brief=1)
    set_tests_properties(${suite}.stand-in PROPERTIES
      ENVIRONMENT "${test_environment};KILOCHAIN_TEST_DEVICE=stand-in")
  endif()
endforeach()

# Each Python file in end_to_end/ drives the built program as a user would.
file(GLOB scripts CONFIGURE_DEPENDS end_to_end/test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  string(REPLACE test_ end_to_end. name ${name})
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/.venv/bin/python -m pytest -q
                                -p no:cacheprovider ${script})
  if(name IN_LIST SANITIZED_SCRIPTS)
    set(environment ${sanitized_environment} KILOCHAIN=${SANITIZED_FOLDER}/kilochain)
  else()
    set(environment ${test_environment} KILOCHAIN=${PROJECT_BINARY_DIR}/kilochain)
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
