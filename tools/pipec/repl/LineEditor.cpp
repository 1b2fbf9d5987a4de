#include "tools/pipec/repl/LineEditor.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "tools/pipec/Text.h"

#include "tools/pipec/repl/Grid.h"

namespace pipec::cli {
namespace {

constexpr int kHistoryLines = 2000;
constexpr size_t kUsualColumns = 80;

std::string historyPath() {
  if (const char* path = std::getenv("PIPEC_HISTORY")) return path;
  const char* home = std::getenv("HOME");
  return home ? std::string(home) + "/.pipec_history" : "";
}

void printInColumns(const std::vector<std::string>& words) {
  const size_t width = std::ranges::max(words, {}, &std::string::size).size() + 2;
  const size_t columns = std::max<size_t>(screenWidth().value_or(kUsualColumns) / width, 1);
  for (size_t i = 0; i < words.size(); ++i) fmt::print("{}{:{}}", i % columns == 0 ? "\n" : "", words[i], width);
  fmt::print("\n");
}

}  // namespace

LineEditor::LineEditor(Input& input, Completer completer)
    : input_(input), completer_(std::move(completer)), historyPath_(historyPath()) {
  // Scripts are UTF-8, whatever the user's locale.
  if (!std::setlocale(LC_CTYPE, "C.UTF-8")) std::setlocale(LC_CTYPE, "");
  history_.reset(history_init());
  editor_.reset(el_init("pipec", stdin, stdout, stderr));
  if (!history_ || !editor_) throw std::bad_alloc();

  HistEvent event;
  history(history_.get(), &event, H_SETSIZE, kHistoryLines);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  history(history_.get(), &event, H_LOAD, historyPath_.c_str());

  EditLine* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](EditLine* e) { return of(e).prompt_.data(); });
  el_set(editor, EL_GETCFN, +[](EditLine* e, wchar_t* character) { return of(e).readCharacter(*character); });
  el_set(
      editor, EL_ADDFN, "complete", "Complete a name or a path",
      +[](EditLine* e, int /*key*/) { return of(e).completeAtCursor(); });
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor& LineEditor::of(EditLine* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

std::optional<std::string> LineEditor::readLine(std::string prompt) {
  prompt_ = std::move(prompt);
  el_resize(editor_.get());
  // Before the prompt shows, or the terminal would itself act on the first keys.
  el_set(editor_.get(), EL_PREP_TERM, 1);
  int size = 0;
  const char* typed = el_gets(editor_.get(), &size);
  if (!typed) {
    fmt::print("\n");
    return std::nullopt;
  }
  std::string line = typed;
  if (line.ends_with('\n')) line.pop_back();
  if (!trim(line).empty()) remember(line);
  return line;
}

/// At once, so that nothing is lost if the process is killed.
void LineEditor::remember(const std::string& line) {
  HistEvent event;
  history(history_.get(), &event, H_ENTER, line.c_str());
  history(history_.get(), &event, H_SAVE, historyPath_.c_str());
}

int LineEditor::readCharacter(wchar_t& character) {
  constexpr auto kInvalid = static_cast<size_t>(-1);
  constexpr auto kIncomplete = static_cast<size_t>(-2);
  std::mbstate_t state{};
  while (const std::optional<char> byte = input_.take()) {
    const size_t status = std::mbrtowc(&character, &*byte, 1, &state);
    if (status == kInvalid) state = {};
    if (status != kInvalid && status != kIncomplete) return 1;
  }
  return 0;
}

unsigned char LineEditor::completeAtCursor() {
  const LineInfo* info = el_line(editor_.get());
  const std::string line(info->buffer, info->cursor);
  // A tab in a pasted script is only space.
  const bool isPasted = input_.ahead().find_first_of("\r\n") != std::string_view::npos;
  if (trim(line).empty() || (isPasted && !isNameCharacter(line.back()) && !line.starts_with(':'))) {
    el_insertstr(editor_.get(), "  ");
    return CC_REFRESH;
  }
  const Completion completion = completer_(line);
  if (!completion.addition.empty()) {
    el_insertstr(editor_.get(), completion.addition.c_str());
    return CC_REFRESH;
  }
  if (completion.choices.size() < 2) return CC_NORM;
  printInColumns(completion.choices);
  return CC_REDISPLAY;
}

}  // namespace pipec::cli
