cmake_minimum_required(VERSION 3.22)
project(kilochain VERSION 0.1.0 LANGUAGES C CXX)

option(KILOCHAIN_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_RELEASE "-O1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The library finds its modules in this folder beside itself.
set(KILOCHAIN_MODULES kilochain-modules)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wstrict-prototypes;-Wvla>")
if(KILOCHAIN_TESTS) # A newer compiler's warnings must not stop someone who only installs.
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# `product` is everything that users get; `modules` is the part of it that loads at run time.
add_custom_target(product)
add_custom_target(modules)
add_dependencies(product modules)

function(add_kilochain_module name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${KILOCHAIN_MODULES})
  add_dependencies(modules ${name})
  set_property(GLOBAL APPEND PROPERTY KILOCHAIN_MODULE_TARGETS ${name})
endfunction()

include(cmake/cuda.cmake)
add_subdirectory(kernels)
add_subdirectory(host)
include(cmake/install.cmake)
if(KILOCHAIN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
