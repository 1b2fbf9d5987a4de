# cmake -S examples/cuda -B build/cuda -DCMAKE_PREFIX_PATH=WHERE_PIPE_IS_INSTALLED && cmake --build build/cuda
cmake_minimum_required(VERSION 3.20)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug")
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "The oldest GPU to run on")
project(PipeFromCuda LANGUAGES C CXX CUDA)

find_package(CUDAToolkit REQUIRED)
find_package(pipec REQUIRED)

add_executable(fit_to_box fit_to_box.cu)
pipec_add_script(fit_to_box ../bounding_box.pipe ARCH sm_75)
target_link_libraries(fit_to_box PRIVATE pipec::runtime_static)

add_executable(warm_call warm_call.c)
pipec_add_script(warm_call ../bounding_box.pipe ARCH sm_75)
target_link_libraries(warm_call PRIVATE pipec::runtime CUDA::cudart_static)

add_executable(best best.cu)
pipec_add_script(best best.pipe ARCH sm_75 DEVICE_HEADER)
