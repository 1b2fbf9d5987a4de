find_program(PIPEC_ANTLR antlr4 REQUIRED)
find_path(PIPEC_ANTLR_INCLUDE_DIR antlr4-runtime.h PATH_SUFFIXES antlr4-runtime REQUIRED)
find_library(PIPEC_ANTLR_LIBRARY NAMES libantlr4-runtime.a antlr4-runtime REQUIRED)

set(generated PipeLexer.cpp PipeLexer.h PipeParser.cpp PipeParser.h)
list(TRANSFORM generated PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${PIPEC_ANTLR} -Dlanguage=Cpp -Werror -no-listener -package pipec::grammar -o ${CMAKE_CURRENT_BINARY_DIR} Pipe.g4
  DEPENDS Pipe.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the parser"
  VERBATIM)

add_library(pipec_grammar STATIC ${generated})
target_include_directories(pipec_grammar SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR} ${PIPEC_ANTLR_INCLUDE_DIR})
target_link_libraries(pipec_grammar PUBLIC ${PIPEC_ANTLR_LIBRARY})
# ANTLR 4.7 writes u8"" literals where it means `const char*`.
target_compile_options(pipec_grammar PRIVATE -fno-char8_t -w)
