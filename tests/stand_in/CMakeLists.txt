# stand-in/cuda.so: the real CUDA back end, linked with the stand-in runtime in place of NVIDIA's.
file(GLOB runtime CONFIGURE_DEPENDS runtime/*.cc)
embed_files(${CMAKE_CURRENT_BINARY_DIR}/prelude.c
  ${CMAKE_CURRENT_SOURCE_DIR}/runtime/prelude.h ${CMAKE_CURRENT_SOURCE_DIR}/runtime/program.h)
add_library(stand_in MODULE ${runtime} ${CUDA_BACKEND_SOURCES}
  ${PROJECT_SOURCE_DIR}/host/device/includes.c ${CMAKE_CURRENT_BINARY_DIR}/prelude.c)
set_target_properties(stand_in PROPERTIES
  PREFIX "" OUTPUT_NAME cuda LIBRARY_OUTPUT_DIRECTORY ${STAND_IN_FOLDER} CXX_VISIBILITY_PRESET hidden)
target_include_directories(stand_in BEFORE PRIVATE include)
target_compile_definitions(stand_in PRIVATE _GNU_SOURCE
  CUDA_TOOLKIT_FOLDER="${CUDA_TOOLKIT_FOLDER}" HAVE_TOOLKIT=$<BOOL:${CUDAToolkit_FOUND}>)
target_compile_options(stand_in PRIVATE -O2 -fno-omit-frame-pointer)
target_link_libraries(stand_in PRIVATE PkgConfig::GLIB ${CMAKE_DL_LIBS})
target_link_options(stand_in PRIVATE LINKER:--wrap=dlopen LINKER:--no-undefined)

if(CUDAToolkit_FOUND)
  target_compile_definitions(stand_in PRIVATE CUDART_VERSION=${CUDAToolkit_VERSION_MAJOR}000)
  add_library(stand_in_declarations OBJECT include/check.c)
  target_link_libraries(stand_in_declarations PRIVATE CUDA::toolkit)
  add_dependencies(stand_in stand_in_declarations)
endif()
