#include "compiler/syntax/Diagnostic.h"

#include <utility>

#include "runtime/values/Excerpt.h"

namespace pipec {
namespace {

Remark remarkAt(Range range, std::string message, bool isNote, std::string fix = {}) {
  if (!range.source) return {{}, {}, std::move(message), isNote, std::move(fix)};
  return {range.source->path, locate(range), std::move(message), isNote, std::move(fix)};
}

std::string render(const Remark& remark) {
  const std::string_view severity = remark.isNote ? "note" : "error";
  const auto& [line, column, width, sourceLine] = remark.position;
  if (line == 0) return fmt::format("{}: {}", severity, remark.message);
  return formatExcerpt(remark.path, line, column, width, sourceLine, severity, remark.message);
}

}  // namespace

CompileError::CompileError(Range range, std::string_view id, std::string message, std::string fix)
    : range_(range), id_(id) {
  add(remarkAt(range, std::move(message), false, std::move(fix)));
}

CompileError::CompileError(std::string_view path, const Position& at, std::string_view id, std::string message)
    : id_(id) {
  add({std::string(path), at, std::move(message)});
}

void CompileError::addNote(Range range, const std::string& message) { add(remarkAt(range, message, true)); }

void CompileError::addNote(std::string_view path, const Position& at, const std::string& message) {
  add({std::string(path), at, message, true});
}

void CompileError::append(const CompileError& later) {
  rendered_ += '\n' + later.rendered_;
  remarks_.insert(remarks_.end(), later.remarks_.begin(), later.remarks_.end());
}

void CompileError::add(Remark remark) {
  rendered_ += (remarks_.empty() ? "" : "\n") + render(remark);
  // A line may have megabytes, and errors are copied.
  remark.position.sourceLine = {};
  remarks_.push_back(std::move(remark));
}

}  // namespace pipec
