# The package's native module. pyproject.toml puts it in a wheel, and the tests use it in the build folder's python/.
if(NOT Python_FOUND)
  return()
endif()

# Debian's DLPack header is too old to have `bool` or versions, and pyarrow ships a later one.
if(NOT PIPEC_PYARROW)
  message(WARNING "The Python package is left out, since building it needs pyarrow")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/pipec)

file(GLOB sources CONFIGURE_DEPENDS native/*.c native/*.cpp)
add_library(pipec_python MODULE ${sources})
target_include_directories(pipec_python SYSTEM PRIVATE ${PIPEC_PYARROW}/include)
# It holds the command too, so that a wheel has one copy of LLVM.
target_link_libraries(pipec_python PRIVATE Python::Module pipec_cli)
pipec_share_compiler(pipec_python PyInit__native)
# libbsd gives its symbols versions, which a library may only leave undeclared if it hides them.
target_link_options(pipec_python PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(pipec_python PRIVATE Py_LIMITED_API=0x030A0000)
set_target_properties(pipec_python PROPERTIES
  C_VISIBILITY_PRESET hidden PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
install(TARGETS pipec_python LIBRARY DESTINATION pipec COMPONENT python EXCLUDE_FROM_ALL)

file(MAKE_DIRECTORY ${package}/dask)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/pipec pipec/*.py* pipec/dask/*.py)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/lib/pipec/libpipec_arrow.so ${package}/libpipec_arrow.so SYMBOLIC)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pipec/${module} ${package}/${module} SYMBOLIC)
endforeach()
