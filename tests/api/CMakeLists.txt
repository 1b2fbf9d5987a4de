add_library(pipec_mock_cuda SHARED MockCuda.cpp)
set_target_properties(pipec_mock_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
target_link_options(pipec_mock_cuda PRIVATE LINKER:--exclude-libs=ALL)

add_executable(pipec_api_tests CallTest.cpp DriverTest.cpp FaultTest.cpp FixtureTest.cpp GraphTest.cpp Harness.cpp
  Heap.cpp LimitTest.cpp StagingTest.cpp)
add_dependencies(pipec_api_tests pipec_mock_cuda)
target_link_libraries(pipec_api_tests PRIVATE pipec_compiler GTest::gtest_main)
target_compile_definitions(pipec_api_tests PRIVATE
  PIPEC_MOCK_CUDA="$<TARGET_FILE:pipec_mock_cuda>" PIPEC_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
