# A project of its own, because nothing else in the repository needs the CUDA toolkit.
cmake_minimum_required(VERSION 3.25)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, Debug, RelWithDebInfo or MinSizeRel")
set(CMAKE_CUDA_ARCHITECTURES 90-real CACHE STRING "The GPU to compile the peers for")
set(CCCL_INCLUDE_DIR "" CACHE PATH "The headers of another CUB and Thrust than the toolkit's")
project(PipeBench LANGUAGES CXX CUDA)

set(CMAKE_CXX_STANDARD 20)
# CMAKE_CUDA_STANDARD knows of nvcc's C++20 only from CMake 3.25.2, which is newer than Debian 12's.
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(CUDAToolkit REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Threads REQUIRED)
add_subdirectory(../../runtime runtime)

file(GLOB peer_sources CONFIGURE_DEPENDS peers/*.cpp peers/*.cu)
add_library(peers OBJECT ${peer_sources})
target_include_directories(peers PRIVATE ../.. ${CCCL_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
# Thrust would choose 32-bit offsets for these lengths anyway, but would compile each kernel for 64 too.
target_compile_definitions(peers PRIVATE THRUST_FORCE_32_BIT_OFFSET_TYPE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(pipe-bench ${sources})
target_link_libraries(pipe-bench
  PRIVATE peers pipec_runtime CUDA::cudart_static fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads)

# The binary can then be copied to another machine.
target_link_options(pipe-bench PRIVATE -static-libstdc++ -static-libgcc)
