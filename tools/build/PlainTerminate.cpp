// Takes the place of the C++ library's own in the shipped runtime, which lets no exception escape. That one brings 50
// KB of code to spell the exception's type.
#include <cstdlib>
#include <exception>

void __gnu_cxx::__verbose_terminate_handler() { std::abort(); }
