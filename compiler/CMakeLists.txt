# The sources fall into three groups by the heavy headers that they need, each group with its own precompiled set.

file(GLOB_RECURSE syntax_sources CONFIGURE_DEPENDS syntax/*.cpp format/*.cpp)
file(GLOB_RECURSE llvm_sources CONFIGURE_DEPENDS backend/*.cpp codegen/*.cpp devices/*.cpp)
file(GLOB_RECURSE other_sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM other_sources ${syntax_sources} ${llvm_sources} ${CMAKE_CURRENT_SOURCE_DIR}/driver/CompilerApi.cpp)

set(common_headers
    <algorithm> <functional> <map> <memory> <optional> <ranges> <set> <span> <string> <unordered_map> <unordered_set>
    <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
set(adt_headers <llvm/ADT/APSInt.h> <llvm/ADT/DenseMap.h> <llvm/ADT/STLExtras.h> <llvm/ADT/SmallVector.h>)

find_package(FastFloat CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
add_library(pipec_syntax STATIC ${syntax_sources})
target_link_libraries(pipec_syntax PUBLIC fmt::fmt PRIVATE pipec_grammar pipec_runtime FastFloat::fast_float)
target_precompile_headers(pipec_syntax PRIVATE <antlr4-runtime.h> <fmt/core.h>)

add_library(pipec_codegen OBJECT ${llvm_sources})
target_link_libraries(pipec_codegen PRIVATE fmt::fmt pipec_llvm Boost::context)
target_precompile_headers(pipec_codegen PRIVATE ${common_headers} <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)

add_library(pipec_compiler STATIC ${other_sources} $<TARGET_OBJECTS:pipec_codegen>)
target_link_libraries(pipec_compiler
  PUBLIC pipec_syntax pipec_runtime pipec_llvm
  PRIVATE pipec_stdlib CLI11::CLI11 Boost::context Threads::Threads ${CMAKE_DL_LIBS})
# The cache tells builds apart by this.
target_link_options(pipec_compiler INTERFACE LINKER:--build-id=sha1)
target_precompile_headers(pipec_compiler PRIVATE ${common_headers} ${adt_headers})

add_library(pipec_compiler_api OBJECT driver/CompilerApi.cpp)
target_include_directories(pipec_compiler_api PUBLIC include ${PROJECT_SOURCE_DIR}/runtime/include)
target_link_libraries(pipec_compiler_api PUBLIC pipec_compiler)

# libpipec, which has the runtime's C API too. Naming one of its functions brings in the file that defines them all.
add_library(pipec_shared SHARED)
pipec_share_compiler(pipec_shared pipec_*)
target_link_options(pipec_shared PRIVATE LINKER:--undefined=pipec_start)
target_include_directories(pipec_shared INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/runtime/include>")
set_target_properties(pipec_shared PROPERTIES
  OUTPUT_NAME pipec SOVERSION 0 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
