# Looks for the CUDA toolkit. Without it everything but the CUDA module is still built and tested.
option(KILOCHAIN_CUDA "Build the CUDA module if the toolkit is found" ON)
# NVIDIA's Python wheels make a toolkit too, but for the unversioned names of its libraries.
if(KILOCHAIN_CUDA_WHEELS)
  set(CUDAToolkit_ROOT ${KILOCHAIN_CUDA_WHEELS})
  file(GLOB runtime ${KILOCHAIN_CUDA_WHEELS}/lib/libcudart.so.*)
  set(CUDA_CUDART ${runtime} CACHE FILEPATH "The CUDA runtime")
  set(CUDA_cudart_static_LIBRARY ${KILOCHAIN_CUDA_WHEELS}/lib/libcudart_static.a CACHE FILEPATH "")
  set(CMAKE_CUDA_FLAGS_INIT "-L${KILOCHAIN_CUDA_WHEELS}/lib")
endif()
if(KILOCHAIN_CUDA)
  find_package(CUDAToolkit 12.8 QUIET) # The first whose runtime loads compiled code by itself.
endif()
if(CUDAToolkit_FOUND)
  if(NOT KILOCHAIN_CUDA_WHEELS) # Those are gone after the build, so must not be sought at run time.
    get_filename_component(CUDA_TOOLKIT_FOLDER ${CUDAToolkit_BIN_DIR} DIRECTORY)
  endif()
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
  set(CMAKE_CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}" CACHE STRING "Its launcher")
  # Only the sort is compiled ahead of time. For other cards the driver compiles its PTX, once.
  set(CMAKE_CUDA_ARCHITECTURES 90-real 75-virtual CACHE STRING "Cards that the sort is built for")
  enable_language(CUDA)
else()
  message(STATUS "Building without CUDA")
endif()
