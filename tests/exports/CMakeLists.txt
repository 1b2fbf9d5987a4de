add_executable(pipe-collective PipeCollective.cpp)
target_link_libraries(pipe-collective PRIVATE pipec_compiler)
set_target_properties(pipe-collective PROPERTIES SUFFIX "")
