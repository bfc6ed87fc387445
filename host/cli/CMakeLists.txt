# The program sees the library through include/ alone, and has its own copy of the base utilities.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(cli ${sources} ../base/arena.c ../base/decimal.c ../base/error.c ../base/numerals.c)
set_target_properties(cli PROPERTIES OUTPUT_NAME kilochain)
target_compile_definitions(cli PRIVATE _GNU_SOURCE)
target_link_libraries(cli PRIVATE kilochain PkgConfig::GLIB PkgConfig::FORMATS stdc++ m)
add_dependencies(product cli)
