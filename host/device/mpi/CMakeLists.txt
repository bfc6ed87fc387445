# The MPI module, built where there is an MPI. It suits only the launchers of that one.
option(KILOCHAIN_MPI "Build the MPI module if MPI is found" ON)
if(KILOCHAIN_MPI)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(NOT MPI_C_FOUND)
  message(STATUS "Building without MPI")
  return()
endif()

add_kilochain_module(mpi network.c ${PROJECT_SOURCE_DIR}/host/base/error.c)
target_compile_definitions(mpi PRIVATE _GNU_SOURCE)
target_link_libraries(mpi PRIVATE MPI::MPI_C PkgConfig::GLIB)
# A cluster's MPI is seldom on the loader's own path.
set_target_properties(mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
