// Prints the syntax tree of each script that it is given, or `error`, on a line of its own.
#include <fmt/core.h>

#include <span>

#include "compiler/syntax/Diagnostic.h"
#include "compiler/syntax/Parser.h"
#include "tests/parse/Sketch.h"

int main(int argc, char** argv) try {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    try {
      fmt::print("{:?}", fmt::basic_string_view<char>(pipec::ast::sketch(pipec::parse(pipec::readSource(path)))));
    } catch (const pipec::CompileError&) {
      fmt::print("error");
    }
    fmt::print("\n");
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
