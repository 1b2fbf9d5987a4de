find_package(CLI11 CONFIG REQUIRED)

# Linked statically, with what it needs in turn, so that pipec runs on a machine that lacks them.
foreach(name edit tinfo bsd md)
  find_library(${name}_archive lib${name}.a REQUIRED)
  list(APPEND line_editor ${${name}_archive})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/Main[.]cpp$")
add_library(pipec_cli STATIC ${sources})
target_link_libraries(pipec_cli PRIVATE pipec_compiler pipec_data CLI11::CLI11 LLVMSupportLSP ${line_editor} Threads::Threads)
target_compile_definitions(pipec_cli PRIVATE PIPEC_VERSION="${PROJECT_VERSION}")
target_precompile_headers(pipec_cli PRIVATE ${PIPEC_COMMON_HEADERS} <fmt/format.h>)

add_executable(pipec Main.cpp)
target_link_libraries(pipec PRIVATE pipec_cli)
