# What lets a shared library link static ones that were built for programs.
add_library(pipec_copies OBJECT ${CMAKE_CURRENT_LIST_DIR}/AntlrCopies.cpp ${CMAKE_CURRENT_LIST_DIR}/LibcCopies.cpp)
target_link_libraries(pipec_copies PRIVATE pipec_grammar)

# Puts the compiler in a shared library that exports only the symbols which match a pattern. It can then share a process
# with another LLVM or C++ library.
function(pipec_share_compiler target pattern)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.exports)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
  target_link_libraries(${target} PRIVATE pipec_copies pipec_compiler_api)
  # It stays loaded, because the CPU device's threads never end.
  target_link_options(${target} PRIVATE LINKER:--version-script=${script},-Bsymbolic,-z,nodelete)
endfunction()
