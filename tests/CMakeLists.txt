find_program(PIPEC_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_package(GTest REQUIRED)

# lit finds GoogleTest programs by their folder and suffix. The folder lies beside bin/, as their way to share/.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit-tests)
set(CMAKE_EXECUTABLE_SUFFIX .gtest)

add_subdirectory(parse)
add_subdirectory(unit)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(unit.site.cfg.py.in unit/lit.site.cfg.py @ONLY)

add_test(NAME lit COMMAND ${PIPEC_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR})
