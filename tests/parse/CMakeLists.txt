add_executable(parser ParserTest.cpp Sketch.cpp)
target_link_libraries(parser PRIVATE pipec_syntax GTest::gtest_main)
