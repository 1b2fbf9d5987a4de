find_package(FastFloat CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

# Linked statically, with what its ZIP code needs in turn, so that pipec runs on a machine that lacks them.
foreach(name archive nettle bz2 lzma zstd z)
  find_library(${name}_archive lib${name}.a REQUIRED)
  list(APPEND zip ${${name}_archive})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(PIPEC_PYARROW)
  list(FILTER sources EXCLUDE REGEX "/arrow/(Absent|bridge/Bridge)[.]cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/data/arrow/")
  list(APPEND sources arrow/Absent.cpp)
endif()
add_library(pipec_data STATIC ${sources})
target_link_libraries(pipec_data
  PUBLIC pipec_runtime fmt::fmt
  PRIVATE FastFloat::fast_float nlohmann_json::nlohmann_json ${zip} Threads::Threads ${CMAKE_DL_LIBS})
target_precompile_headers(pipec_data PRIVATE ${PIPEC_COMMON_HEADERS} <fmt/format.h>)

if(PIPEC_PYARROW)
  file(GLOB arrow_sources arrow/*.cpp)
  set_source_files_properties(${arrow_sources} PROPERTIES COMPILE_FLAGS "-isystem \"${PIPEC_PYARROW}/include\"")
  add_subdirectory(arrow/bridge)
  add_dependencies(pipec_data pipec_arrow)
endif()
