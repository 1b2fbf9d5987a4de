# Ships on its own, so it may use nothing but the standard library and dlopen.
add_library(pipec_runtime STATIC
  Excerpt.cpp
  Interpreter.cpp
  MemoryPool.cpp
  PlanReader.cpp
  PlanVerifier.cpp
  PlanWriter.cpp
  Type.cpp
  Value.cpp
  Word.cpp
  Workspace.cpp
  cuda/CudaGpu.cpp
  cuda/Driver.cpp
  cuda/GpuKernels.cpp
  cuda/Queue.cpp)
target_compile_features(pipec_runtime PUBLIC cxx_std_20)
target_include_directories(pipec_runtime PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(pipec_runtime PRIVATE ${CMAKE_DL_LIBS})
