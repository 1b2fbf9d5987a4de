// Debian's static ANTLR has these two inline functions with thread-local variables in a form that only a program can
// link. The linker keeps the first copy that it meets, which is this one.

// Later versions have this header, and neither function.
#if !__has_include(<support/Utf8.h>)

#include <support/StringUtils.h>

extern const auto pipecAntlrToUtf8 = &antlrcpp::utf32_to_utf8<std::u32string>;
extern const auto pipecAntlrFromUtf8 = &antlrcpp::utf8_to_utf32;

#endif
