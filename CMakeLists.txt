cmake_minimum_required(VERSION 3.25)

# Assertions stay on: they cost little beside LLVM, and a wrong kernel is worse than a stopped compiler.
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel")
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "Flags of a release build")

# pip would take the compiler that built Python, so pyproject.toml names the one that tools/dev uses.
if(PIPEC_PREFERRED_CXX)
  find_program(PIPEC_FOUND_CXX ${PIPEC_PREFERRED_CXX})
  if(PIPEC_FOUND_CXX)
    set(CMAKE_CXX_COMPILER ${PIPEC_FOUND_CXX} CACHE FILEPATH "The C++ compiler")
  endif()
endif()

# LLVM's package probes for its own dependencies in C.
project(Pipe VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests" ON)

include(tools/build/Sanitizers.cmake)
include(tools/build/Toolchain.cmake)
include(tools/build/Dependencies.cmake)
include(tools/build/SharedCompiler.cmake)

add_subdirectory(grammar)
add_subdirectory(stdlib)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools)

if(NOT PIPEC_SANITIZE)
  include(tools/build/RuntimeLibraries.cmake)
  include(tools/build/Install.cmake)
endif()

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
