include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET GLOBAL glib-2.0)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET GLOBAL json-c zlib)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/kernels/*.c ${PROJECT_SOURCE_DIR}/kernels/*.h stan/library/*.stan)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/embedded_files.c ${embedded})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/host/(cli|device/cuda|device/mpi)/")

# The tests link these objects directly, to reach what the shared library hides.
add_library(host OBJECT ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.c)
target_compile_definitions(host PUBLIC _GNU_SOURCE)
target_link_libraries(host PUBLIC
  PkgConfig::GLIB PkgConfig::FORMATS ${CSV_LIBRARY} OpenMP::OpenMP_C ${CMAKE_DL_LIBS} stdc++ m)
configure_file(config.h.in config.h)
target_include_directories(host PUBLIC ${PROJECT_BINARY_DIR})

add_library(kilochain SHARED)
target_link_libraries(kilochain PRIVATE host)
add_dependencies(product kilochain)

add_subdirectory(cli)
add_subdirectory(device/cuda)
add_subdirectory(device/mpi)
