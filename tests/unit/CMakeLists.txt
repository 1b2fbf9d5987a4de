find_package(GTest REQUIRED)

file(GLOB unit_test_sources CONFIGURE_DEPENDS *Test.cpp)
add_executable(pipec_unit_tests ${unit_test_sources})
target_link_libraries(pipec_unit_tests PRIVATE pipec_compiler GTest::gtest_main)
set_target_properties(pipec_unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_test(NAME unit COMMAND pipec_unit_tests --gtest_brief=1)
