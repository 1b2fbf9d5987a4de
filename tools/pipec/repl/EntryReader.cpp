#include "tools/pipec/repl/EntryReader.h"

#include <cstdio>

#include "compiler/devices/host/Interrupt.h"
#include "compiler/limits/Limits.h"
#include "tools/pipec/Text.h"
#include "tools/pipec/repl/Commands.h"
#include "tools/pipec/repl/Continuation.h"

namespace pipec::cli {
namespace {

bool isBlank(std::string_view line) { return trim(line).empty() || trim(line).starts_with('#'); }

}  // namespace

EntryReader::EntryReader(bool onTerminal, LineEditor::Completer completer) {
  if (onTerminal) editor_.emplace(input_, std::move(completer));
}

std::optional<std::string> EntryReader::next() {
  acknowledgeInterrupt();
  std::string entry;
  OpenEnd end;
  for (;;) {
    const std::optional<std::string> line = readLine(entry.empty() ? "pipe> " : " ...> ");
    if (host::interruptIsPending()) {
      if (!editor_) return std::nullopt;
      acknowledgeInterrupt();
      entry.clear();
      end = {};
    } else if (!line) {
      return entry.empty() ? std::nullopt : std::optional(entry);
    } else if (!entry.empty() || !isBlank(*line)) {
      entry += (entry.empty() ? "" : "\n") + *line;
      if (!end.isPlainAfter(*line) && !goesOn(entry)) return entry;
    }
  }
}

/// Whoever interrupts one entry of a paste does not want the others.
void EntryReader::acknowledgeInterrupt() {
  if (!host::interruptIsPending()) return;
  host::clearInterrupt();
  if (editor_) input_.discardAhead();
}

std::optional<std::string> EntryReader::readLine(const char* prompt) {
  std::fflush(stdout);
  if (editor_) return editor_->readLine(prompt);
  std::string line;
  while (const std::optional<char> byte = input_.take()) {
    if (*byte == '\n') return line;
    if (line.size() <= limits::kSourceBytes) line += *byte;  // The parser refuses the line anyway.
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

bool EntryReader::goesOn(std::string_view entry) {
  const std::string_view code = isCommand(entry) ? codeOfCommand(entry) : entry;
  return !code.empty() && (nextLineContinues() || isUnfinished(code));
}

bool EntryReader::nextLineContinues() {
  do {
    for (std::string_view ahead = input_.ahead(); !ahead.empty();) {
      const std::string_view line = takeLine(ahead);
      const bool isWhole = line.end() != ahead.end();
      if (isWhole && !isBlank(line)) return continuesStatement(line);
    }
  } while (input_.readPasted());
  // The last line of a paste often has no end.
  const std::string_view ahead = input_.ahead();
  return continuesStatement(ahead.substr(ahead.find_last_of("\r\n") + 1));
}

}  // namespace pipec::cli
