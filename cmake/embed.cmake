# Writes a C file that holds the named text files, as host/base/embedded.h declares them.
function(embed_files output)
  set(assembly "")
  set(table "")
  set(number 0)
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    math(EXPR number "${number} + 1")
    string(APPEND assembly "__asm__(\".pushsection .rodata; text_${number}: "
                           ".incbin \\\"${file}\\\"; .byte 0; .popsection\");\n"
                           "extern const char text_${number}[] "
                           "__attribute__((visibility(\"hidden\")));\n")
    string(APPEND table "    {\"${name}\", text_${number}},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT
    "#include \"host/base/embedded.h\"\n@assembly@const Source embedded_files[] = {\n@table@    {0, 0}};\n")
  set_source_files_properties(${output} PROPERTIES OBJECT_DEPENDS "${ARGN}")
endfunction()
