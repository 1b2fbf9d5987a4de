// Debian builds its static libraries for programs, which get their own copies of libc's variables from the loader. A
// shared library gets none, so it keeps these, and the linker's --wrap sends each use to them.

#include <cstdio>

extern "C" {

extern std::FILE* __real_stdin;
extern std::FILE* __real_stdout;
extern std::FILE* __real_stderr;

std::FILE* __wrap_stdin = nullptr;
std::FILE* __wrap_stdout = nullptr;
std::FILE* __wrap_stderr = nullptr;

/// Zero is always safe: it means that there may be other threads.
char __wrap___libc_single_threaded = 0;
}

namespace {

void copyStreams() {
  __wrap_stdin = __real_stdin;
  __wrap_stdout = __real_stdout;
  __wrap_stderr = __real_stderr;
}

/// Before any constructor, since the C++ library's own take these for `std::cout` and its like.
[[gnu::used, gnu::section(".init_array.00001")]] void (*const kFirstToRun)() = copyStreams;

}  // namespace
