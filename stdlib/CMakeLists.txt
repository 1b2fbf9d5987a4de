file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.pipe)
list(TRANSFORM files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE paths)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/Embedded.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=${embedded} -P tools/build/Embed.cmake
  DEPENDS ${paths} ${PROJECT_SOURCE_DIR}/tools/build/Embed.cmake
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMENT "Embedding the standard library"
  VERBATIM)

add_library(pipec_stdlib STATIC ${embedded})
