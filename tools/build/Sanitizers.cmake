# Builds that check themselves as they run. They need Clang, and `tools/dev` keeps each in a folder of its own.

set(PIPEC_SANITIZE "" CACHE STRING "`address` for ASan, UBSan and the fuzzers, or `thread` for TSan")

if(PIPEC_SANITIZE STREQUAL "address")
  # `function` looks for a signature before each function that is called through a pointer, and kernels have none.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize=function,vptr -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -gline-tables-only -fno-omit-frame-pointer)
  # ASan cannot see an index that is past the end of a span or a vector, but still inside the block that holds it.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # LLVM's allocators are inline: our copies would poison memory that its own copies hand out without unpoisoning.
  set(PIPEC_SANITIZER_OPTIONS allow_user_poisoning=0)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
    OUTPUT_VARIABLE PIPEC_SANITIZER_LIBRARY OUTPUT_STRIP_TRAILING_WHITESPACE)
elseif(PIPEC_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
  set(PIPEC_SANITIZER_OPTIONS halt_on_error=1)
  cmake_language(DEFER CALL pipec_watch_threads)
elseif(PIPEC_SANITIZE)
  message(FATAL_ERROR "PIPEC_SANITIZE is `${PIPEC_SANITIZE}`, but must be `address`, `thread` or empty")
else()
  return()
endif()

# The sanitizers' own `new` ends the process, where ours must throw.
add_link_options(${sanitizers} -fno-sanitize-link-c++-runtime)
# Only programs take the shared C++ library. Debian's ANTLR cannot reach it from a library, and tests that count
# allocations must not see those of the mock driver.
string(APPEND CMAKE_SHARED_LINKER_FLAGS " -static-libstdc++")
string(APPEND CMAKE_MODULE_LINKER_FLAGS " -static-libstdc++")
# A test that expects a failing status must not take a report for one.
string(APPEND PIPEC_SANITIZER_OPTIONS :allocator_may_return_null=1:abort_on_error=1)

file(CONFIGURE OUTPUT SanitizerOptions.c CONTENT [[
const char* __asan_default_options(void) { return "@PIPEC_SANITIZER_OPTIONS@"; }
const char* __tsan_default_options(void) { return "@PIPEC_SANITIZER_OPTIONS@"; }
/* TSan takes any `mmap` for a write. This one puts the same read-only bytes in place of themselves. */
const char* __tsan_default_suppressions(void) { return "race:pipec::data::MappedFile::forget"; }
const char* __ubsan_default_options(void) { return "print_stacktrace=1"; }
/* libedit never frees its copies of a command's name and help. Nothing of ours calls this function. */
const char* __lsan_default_suppressions(void) { return "leak:wcsdup"; }
const char* __lsan_default_options(void) { return "print_suppressions=0"; }
]] @ONLY)
add_library(pipec_sanitizer_options OBJECT ${PROJECT_BINARY_DIR}/SanitizerOptions.c)
link_libraries(pipec_sanitizer_options)
if(PIPEC_SANITIZE STREQUAL "thread")
  target_sources(pipec_sanitizer_options PRIVATE ${CMAKE_CURRENT_LIST_DIR}/WatchedGuards.c)
  add_link_options(LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release)
endif()

# TSan watches only the code whose data threads share. The rest is compiled as usual, and runs at its usual speed.
# All code that stops a thread must be watched too: the linker may choose its copy of an inline function that locks.
function(pipec_watch_threads)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS
    runtime/*.cpp compiler/driver/*.cpp compiler/devices/*.cpp tools/data/*.cpp tools/pipec/*.cpp
    tests/api/*.cpp tests/library/*.cpp)
  list(APPEND sources compiler/stages/Compiler.cpp tests/unit/HostDeviceTest.cpp tests/unit/ThreadPoolTest.cpp)
  # Functions that start a fiber never return, so TSan's record of calls would grow without end.
  list(FILTER sources EXCLUDE REGEX "/(KernelStack|Warp)[.]cpp$")
  set_source_files_properties(${sources}
    DIRECTORY runtime compiler tools/data tools/pipec tests/api tests/library tests/unit
    PROPERTIES COMPILE_OPTIONS "${sanitizers};-O1;-gline-tables-only" SKIP_PRECOMPILE_HEADERS ON)
endfunction()
