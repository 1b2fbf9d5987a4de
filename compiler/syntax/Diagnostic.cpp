#include "compiler/syntax/Diagnostic.h"

#include <utility>

#include "runtime/values/Excerpt.h"

namespace pipec {
namespace {

std::string render(std::string_view path, const Position& at, std::string_view severity, std::string_view message) {
  return formatExcerpt(path, at.line, at.column, at.width, at.sourceLine, severity, message);
}

std::string render(Range range, std::string_view severity, std::string_view message) {
  if (!range.source) return fmt::format("{}: {}", severity, message);
  return render(range.source->path, locate(range), severity, message);
}

}  // namespace

CompileError::CompileError(Range range, std::string_view id, std::string message)
    : range_(range), id_(id), message_(std::move(message)), rendered_(render(range, "error", message_)) {}

CompileError::CompileError(std::string_view path, const Position& at, std::string_view id, std::string message)
    : id_(id), message_(std::move(message)), rendered_(render(path, at, "error", message_)) {}

void CompileError::addNote(Range range, const std::string& message) {
  rendered_ += '\n' + render(range, "note", message);
}

void CompileError::append(const CompileError& later) { rendered_ += '\n' + later.rendered_; }

}  // namespace pipec
