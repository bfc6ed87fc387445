# What `cmake --install` puts where. Every path in it is relative, so an installed copy may be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

get_property(module_targets GLOBAL PROPERTY KILOCHAIN_MODULE_TARGETS)

# Before version 1, a minor version may change the layout of the structures.
set_target_properties(kilochain PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
# The program lies beside the library in the Python package, and in a sibling folder otherwise.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(cli PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}")

install(TARGETS cli)
install(TARGETS kilochain EXPORT package INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${module_targets} DESTINATION ${CMAKE_INSTALL_LIBDIR}/${KILOCHAIN_MODULES})
install(DIRECTORY include/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/kilochain)
install(EXPORT package NAMESPACE kilochain:: FILE kilochain-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(kilochain-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/kilochain-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/kilochain.pc.in kilochain.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kilochain.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# `--component python` gives the contents of the wheel instead. Only then is Python needed.
if(NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY host/python/kilochain DESTINATION . ${in_wheel} PATTERN __pycache__ EXCLUDE)
install(FILES host/python/_kilochain_command.py DESTINATION . ${in_wheel})
install(TARGETS cli DESTINATION kilochain ${in_wheel})
install(TARGETS kilochain LIBRARY DESTINATION kilochain NAMELINK_SKIP ${in_wheel})
install(TARGETS ${module_targets} DESTINATION kilochain/${KILOCHAIN_MODULES} ${in_wheel})
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  \"${Python_EXECUTABLE}\" \"${PROJECT_SOURCE_DIR}/host/python/declare.py\" \"${CMAKE_C_COMPILER}\"
  $<TARGET_SONAME_FILE_NAME:kilochain>
  \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/kilochain/_declarations.py\")" ${in_wheel})
