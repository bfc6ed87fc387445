# Looks for the CUDA toolkit. Without it everything but the CUDA module is still built and tested.
option(KILOCHAIN_CUDA "Build the CUDA module if the toolkit is found" ON)
if(KILOCHAIN_CUDA)
  find_package(CUDAToolkit 12.8 QUIET) # The first whose runtime loads compiled code by itself.
endif()
if(CUDAToolkit_FOUND)
  get_filename_component(CUDA_TOOLKIT_FOLDER ${CUDAToolkit_BIN_DIR} DIRECTORY)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "The CUDA compiler")
  set(CMAKE_CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}" CACHE STRING "Its launcher")
  # Only the sort is compiled ahead of time. For other cards the driver compiles its PTX, once.
  set(CMAKE_CUDA_ARCHITECTURES 90-real 75-virtual CACHE STRING "Cards that the sort is built for")
  enable_language(CUDA)
else()
  message(STATUS "Building without CUDA")
endif()
