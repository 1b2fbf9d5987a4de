add_executable(pipe-opt PipeOpt.cpp)
target_link_libraries(pipe-opt PRIVATE pipec_compiler)
set_target_properties(pipe-opt PROPERTIES SUFFIX "")
