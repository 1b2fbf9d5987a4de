// Reading a line from a terminal, with editing, history and completion.
#pragma once

#include <histedit.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tools/pipec/repl/Completion.h"
#include "tools/pipec/repl/Input.h"

namespace pipec::cli {

class LineEditor {
 public:
  /// Takes the line up to the cursor.
  using Completer = std::function<Completion(std::string_view line)>;

  LineEditor(Input& input, Completer completer);
  LineEditor(const LineEditor&) = delete;

  /// Gives nothing at the end of the input, or when an interrupt is pending.
  std::optional<std::string> readLine(std::string prompt);

 private:
  static LineEditor& of(EditLine* editor);
  int readCharacter(wchar_t& character);
  unsigned char completeAtCursor();
  void remember(const std::string& line);

  Input& input_;
  Completer completer_;
  std::string prompt_;
  std::string historyPath_;
  std::unique_ptr<History, void (*)(History*)> history_{nullptr, history_end};
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_{nullptr, el_end};
};

}  // namespace pipec::cli
