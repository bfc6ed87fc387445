# Every .c file here is a program of kernels. For the CPU they are built ahead of time, once for
# each instruction set; the CUDA back end compiles the embedded source for the card that it finds.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS *.c)

# Run-time compilation uses the same flags, so host/ reads them too.
set(CPU_FLAGS "-fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=fast"
    CACHE INTERNAL "")
set(CPU_FLAGS_baseline "" CACHE INTERNAL "")
set(CPU_FLAGS_avx2 "-mavx2 -mfma" CACHE INTERNAL "")
set(CPU_FLAGS_avx512 "-mavx512f -mavx512dq -mavx512vl -mfma -mprefer-vector-width=512"
    CACHE INTERNAL "")

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND instruction_sets avx2 avx512)
endif()

foreach(set IN LISTS instruction_sets)
  add_kilochain_module(cpu_${set} ${programs})
  separate_arguments(flags UNIX_COMMAND "-O3 ${CPU_FLAGS} ${CPU_FLAGS_${set}}")
  target_compile_options(cpu_${set} PRIVATE ${flags})
  target_link_libraries(cpu_${set} PRIVATE m)
  if(NOT set STREQUAL baseline) # One compile command a file is enough for the linter.
    set_target_properties(cpu_${set} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()
