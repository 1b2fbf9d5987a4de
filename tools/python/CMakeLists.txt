# The package's native module. pyproject.toml puts it in a wheel, and the tests use it in the build folder's python/.
if(SKBUILD)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_FOUND)
  return()
endif()

# Debian's DLPack header is too old to have `bool` or versions, and pyarrow ships a later one. pip installs that for a
# wheel's build, and tools/dev in the build folder.
file(GLOB own_pyarrow CONFIGURE_DEPENDS ${PROJECT_BINARY_DIR}/venv/lib/*/site-packages/pyarrow/include)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.get_include(), end='')"
  OUTPUT_VARIABLE pythons_pyarrow ERROR_QUIET)
find_path(dlpack_folder arrow/c/dlpack_abi.h HINTS ${own_pyarrow} ${pythons_pyarrow} NO_CACHE)
if(NOT dlpack_folder)
  message(WARNING "The Python package is left out, since building it needs pyarrow")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/pipec)

file(GLOB sources CONFIGURE_DEPENDS native/*.c native/*.cpp)
add_library(pipec_python MODULE ${sources})
target_include_directories(pipec_python SYSTEM PRIVATE ${dlpack_folder})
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
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pipec/${module} ${package}/${module} SYMBOLIC)
endforeach()
