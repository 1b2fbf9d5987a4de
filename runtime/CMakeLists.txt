# Ships on its own, so it may use nothing but the standard library and dlopen.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(pipec_runtime STATIC ${sources})
target_compile_features(pipec_runtime PUBLIC cxx_std_20)
target_include_directories(pipec_runtime PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pipec_runtime PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
set_source_files_properties(api/Api.cpp PROPERTIES COMPILE_DEFINITIONS PIPEC_VERSION="${PROJECT_VERSION}")
target_precompile_headers(pipec_runtime PRIVATE ${PIPEC_COMMON_HEADERS})

# These run once for a program or a loop, or only to report, so they are compiled for size.
set_source_files_properties(
  machine/Debugging.cpp values/Excerpt.cpp plan/Format1.cpp plan/PlanReader.cpp plan/PlanVerifier.cpp api/Interface.cpp
  machine/Resident.cpp plan/LoopForecast.cpp
  PROPERTIES COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)
