# The module that holds all use of Arrow's C++ library. It needs that library, and the C++ library that that was built
# for, in shared form. Nothing links to it, so the command starts without them, and runs where they are absent.
file(GLOB parquet ${PIPEC_PYARROW}/libparquet.so.*)
file(GLOB arrow ${PIPEC_PYARROW}/libarrow.so.*)
add_library(pipec_arrow MODULE Bridge.cpp)
target_include_directories(pipec_arrow SYSTEM PRIVATE ${PIPEC_PYARROW}/include)
target_link_libraries(pipec_arrow PRIVATE ${parquet} ${arrow})
get_target_property(options pipec_arrow LINK_OPTIONS)
list(REMOVE_ITEM options -static-libstdc++ -static-libgcc)
string(REPLACE -static-libstdc++ "" CMAKE_MODULE_LINKER_FLAGS "${CMAKE_MODULE_LINKER_FLAGS}")
set_target_properties(pipec_arrow PROPERTIES
  LINK_OPTIONS "${options}" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/pipec INSTALL_RPATH $ORIGIN)

# Both kinds of installation get their own copy of the libraries, since each version of pyarrow has another ABI.
file(GLOB notices ${PIPEC_PYARROW}-*.dist-info/*.txt ${PIPEC_PYARROW}-*.dist-info/licenses/*.txt)
list(FILTER notices INCLUDE REGEX "/(LICENSE|NOTICE)[.]txt$")
function(pipec_install_arrow folder)
  install(TARGETS pipec_arrow LIBRARY DESTINATION ${folder} ${ARGN})
  install(FILES ${parquet} ${arrow} DESTINATION ${folder} ${ARGN})
  install(FILES ${notices} DESTINATION ${folder}/arrow-licence ${ARGN})
endfunction()
pipec_install_arrow(lib/pipec)
pipec_install_arrow(pipec COMPONENT python EXCLUDE_FROM_ALL)
