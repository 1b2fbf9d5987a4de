# How every target is compiled and linked.

include(CheckLinkerFlag)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The same objects go into the program and into shared libraries, which export their C functions alone.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include_directories(${PROJECT_SOURCE_DIR})

# Designated initialisers leave out the fields that keep their defaults, which -Wextra would report.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)

# The binary is meant to be copied to GPU machines that have none of the build's packages. A sanitizer, though, can
# only stand between a program and a shared C++ library.
if(NOT PIPEC_SANITIZE)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

find_program(PIPEC_LLD NAMES ld.lld HINTS /usr/lib/llvm-22/bin)
if(PIPEC_LLD)
  cmake_path(GET PIPEC_LLD PARENT_PATH lld_directory)
  set(use_lld -B${lld_directory} -fuse-ld=lld)
  check_linker_flag(CXX "${use_lld}" PIPEC_LLD_WORKS)
  if(PIPEC_LLD_WORKS)
    add_link_options(${use_lld})
  endif()
endif()

# What most files of the runtime and the tools include. Parsing these again for each would take half of its time.
set(PIPEC_COMMON_HEADERS
    <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges> <span> <string> <thread>
    <unordered_map> <variant> <vector>)

find_program(PIPEC_CCACHE ccache)
if(PIPEC_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these two settings, ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${PIPEC_CCACHE})
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()
