#include "tools/pipec/CNames.h"

#include <cctype>

namespace pipec::cli {
namespace {

/// Keywords of C and C++, and the macros in lower case that compilers or the standard headers define.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
    " compl complex concept const const_cast consteval constexpr constinit continue contract_assert decltype default"
    " delete do double dynamic_cast else enum errno explicit export extern false float for friend goto i386 if"
    " imaginary inline int linux long math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr"
    " operator or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof"
    " static static_assert static_cast stderr stdin stdout struct switch template this thread_local throw true try"
    " typedef typeid typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq ";

}  // namespace

std::string wordsOf(std::string_view text) {
  std::string words;
  for (const unsigned char byte : text) {
    if (byte < 0x80 && std::isalnum(byte)) {
      words += static_cast<char>(byte);
    } else if (!words.empty() && !words.ends_with('_')) {
      words += '_';
    }
  }
  if (words.ends_with('_')) words.pop_back();
  return words.empty() || std::isdigit(words[0]) || words.starts_with("pipec") ? "p_" + words : words;
}

bool isReserved(const std::string& word) { return kReserved.find(' ' + word + ' ') != std::string_view::npos; }

std::string identifierOf(const std::string& name) { return isReserved(name) ? name + '_' : name; }

}  // namespace pipec::cli
