// Debian builds its static libraries for programs, which get their own copies of libc's variables from the loader. A
// shared library gets none, so it has these, which its version script hides.

#include <cstdio>

extern "C" {

extern std::FILE _IO_2_1_stdin_, _IO_2_1_stdout_, _IO_2_1_stderr_;

std::FILE* stdin = &_IO_2_1_stdin_;
std::FILE* stdout = &_IO_2_1_stdout_;
std::FILE* stderr = &_IO_2_1_stderr_;

/// Zero is always safe: it means that there may be other threads.
char __libc_single_threaded = 0;
}
