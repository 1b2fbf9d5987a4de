find_package(FastFloat CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_library(zlib_archive libz.a REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(pipec_data STATIC ${sources})
target_link_libraries(pipec_data
  PUBLIC pipec_runtime fmt::fmt
  PRIVATE FastFloat::fast_float nlohmann_json::nlohmann_json ${zlib_archive} Threads::Threads)
target_precompile_headers(pipec_data PRIVATE ${PIPEC_COMMON_HEADERS} <fmt/format.h>)
