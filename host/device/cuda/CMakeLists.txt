# The CUDA module, built where there is a toolkit. The tests build the same C on a stand-in for it.
file(GLOB sources CONFIGURE_DEPENDS *.c)
set(CUDA_BACKEND_SOURCES ${sources} ${PROJECT_SOURCE_DIR}/host/base/error.c CACHE INTERNAL "")
if(NOT CUDAToolkit_FOUND)
  return()
endif()

add_kilochain_module(cuda ${CUDA_BACKEND_SOURCES} radix.cu)
target_compile_definitions(cuda PRIVATE
  $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE CUDA_TOOLKIT_FOLDER="${CUDA_TOOLKIT_FOLDER}">)
target_link_libraries(cuda PRIVATE CUDA::cudart_static PkgConfig::GLIB ${CMAKE_DL_LIBS})
# Our copy of the runtime stays apart from any other in the process, such as PyTorch's.
target_link_options(cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined)
set_target_properties(cuda PROPERTIES CUDA_STANDARD 17 CUDA_VISIBILITY_PRESET hidden)
