# The libraries that more than one folder uses, all but Arrow linked statically. tools/dev names their Debian packages.

find_package(Threads REQUIRED)

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)

# LLVM's package accepts only its own minor version.
find_package(LLVM 22.1 CONFIG REQUIRED HINTS /usr/lib/llvm-22)
llvm_map_components_to_libnames(llvm_libraries NVPTX native passes orcjit linker irreader bitwriter)
add_library(pipec_llvm INTERFACE)
target_include_directories(pipec_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(pipec_llvm INTERFACE ${llvm_libraries})

# LLVM's package asks for the shared form of zstd, which not every system has.
find_library(PIPEC_ZSTD_ARCHIVE libzstd.a REQUIRED)
get_target_property(llvm_needs LLVMSupport INTERFACE_LINK_LIBRARIES)
list(TRANSFORM llvm_needs REPLACE "^zstd::libzstd_shared$" ${PIPEC_ZSTD_ARCHIVE})
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${llvm_needs}")

# utfcpp, which is only headers.
find_path(PIPEC_UTF8_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
include_directories(SYSTEM ${PIPEC_UTF8_INCLUDE_DIR})

# Debian ships no static fmt, and its header-only form would be compiled again in every file that formats.
find_path(PIPEC_FMT_INCLUDE_DIR fmt/format-inl.h REQUIRED)
add_library(pipec_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/StaticFmt.cpp)
target_include_directories(pipec_fmt SYSTEM PUBLIC ${PIPEC_FMT_INCLUDE_DIR})
add_library(fmt::fmt ALIAS pipec_fmt)

if(SKBUILD)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
else()
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
endif()

# The folder of the pyarrow package, for Arrow's headers and shared libraries. pip installs it for a wheel's build, and
# tools/dev in the build folder.
file(GLOB own_pyarrow CONFIGURE_DEPENDS ${PROJECT_BINARY_DIR}/venv/lib/*/site-packages/pyarrow)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.__path__[0], end='')"
  OUTPUT_VARIABLE pythons_pyarrow ERROR_QUIET)
find_path(PIPEC_PYARROW include/parquet/arrow/reader.h HINTS ${own_pyarrow} ${pythons_pyarrow} NO_DEFAULT_PATH NO_CACHE)
if(NOT PIPEC_PYARROW)
  message(WARNING "Parquet and Arrow files are left out, since they need pyarrow")
endif()
