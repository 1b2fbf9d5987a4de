// Gathers lines of standard input into entries.
#pragma once

#include <optional>
#include <string>

#include "tools/pipec/repl/Input.h"
#include "tools/pipec/repl/LineEditor.h"

namespace pipec::cli {

class EntryReader {
 public:
  EntryReader(bool onTerminal, LineEditor::Completer completer);

  /// Gives nothing at the end of the input. Ctrl-C drops a half-typed entry, and ends piped input.
  std::optional<std::string> next();

 private:
  void acknowledgeInterrupt();
  std::optional<std::string> readLine(const char* prompt);
  bool goesOn(std::string_view entry);
  bool nextLineContinues();

  Input input_;
  std::optional<LineEditor> editor_;
};

}  // namespace pipec::cli
