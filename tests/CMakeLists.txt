find_program(PIPEC_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
find_package(GTest REQUIRED)

# lit takes every program in bin/ with this suffix for a GoogleTest program.
set(CMAKE_EXECUTABLE_SUFFIX .gtest)

add_subdirectory(api)
add_subdirectory(exports)
add_subdirectory(fuzz)
add_subdirectory(library)
add_subdirectory(parse)
add_subdirectory(passes)
add_subdirectory(unit)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(unit.site.cfg.py.in unit/lit.site.cfg.py @ONLY)

add_test(NAME lit COMMAND ${PIPEC_LIT} --verbose ${CMAKE_CURRENT_BINARY_DIR})
