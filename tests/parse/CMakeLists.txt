add_executable(parser ParserTest.cpp Sketch.cpp)
target_link_libraries(parser PRIVATE pipec_syntax GTest::gtest_main)

add_executable(pipe-tree PipeTree.cpp Sketch.cpp)
target_link_libraries(pipe-tree PRIVATE pipec_syntax)
set_target_properties(pipe-tree PROPERTIES SUFFIX "")
