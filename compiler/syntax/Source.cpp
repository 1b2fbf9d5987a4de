#include "compiler/syntax/Source.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>
#include <system_error>

#include "compiler/limits/Limits.h"
#include "compiler/syntax/Utf8.h"
#include "runtime/values/Excerpt.h"

namespace pipec {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

std::system_error failure(const std::string& path, int code) {
  return {code, std::generic_category(), "cannot read " + path};
}

}  // namespace

Source readSource(const std::string& path) {
  // The system would take the name to end there.
  if (path.find('\0') != std::string::npos) throw failure(path, ENOENT);
  const std::unique_ptr<std::FILE, FileCloser> file(std::fopen(path.c_str(), "rb"));
  if (!file) throw failure(path, errno);
  return readSource(file.get(), path);
}

Source readSource(std::FILE* file, const std::string& path) {
  // Read in pieces, because a pipe has no size to ask for.
  Source source{.path = path, .text = {}};
  std::array<char, 1 << 16> piece;
  while (size_t size = std::fread(piece.data(), 1, piece.size(), file)) {
    source.text.append(piece.data(), size);
    if (source.text.size() > limits::kSourceBytes) break;
  }
  if (std::ferror(file)) throw failure(path, errno);
  if (source.text.find('\n') == std::string::npos) std::ranges::replace(source.text, '\r', '\n');
  return source;
}

Position locate(Range range) {
  const std::string_view before = std::string_view(range.source->text).substr(0, range.begin);
  return locate(range, 1 + std::ranges::count(before, '\n'), before.rfind('\n') + 1);
}

Position locate(Range range, uint32_t line, uint32_t lineStart) {
  std::string_view text = range.source->text;
  std::string_view before = text.substr(0, range.begin);
  std::string_view after = text.substr(before.size());

  before.remove_prefix(lineStart);
  if (line == 1 && before.starts_with(utf8::kByteOrderMark)) before.remove_prefix(utf8::kByteOrderMark.size());
  after = after.substr(0, after.find('\n'));
  if (after.ends_with('\r')) after.remove_suffix(1);

  return {.line = line,
          .column = 1 + countCharacters(before),
          .width = std::max(1U, countCharacters(after.substr(0, range.end - range.begin))),
          .sourceLine = std::string(before).append(after)};
}

}  // namespace pipec
