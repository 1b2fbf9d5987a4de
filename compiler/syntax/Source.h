// Script text, and positions in it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

namespace pipec {

struct Source {
  std::string path;  ///< As messages show it. Imports are found relative to it.
  std::string text;
  bool library = false;  ///< Part of the standard library, whose lines no message blames.
};

/// Throws `std::system_error` if the file cannot be read. Stops once the text is too long for the parser to accept.
/// If all its lines end with a CR alone, they are given LFs.
Source readSource(const std::string& path);
/// The same from an open file, which messages call `path`.
Source readSource(std::FILE* file, const std::string& path);

/// Bytes `begin` to `end` of a source that outlives the range.
struct Range {
  const Source* source = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// How much has been read of one script and its imports.
struct TextRead {
  size_t bytes = 0;
  size_t tokens = 0;
};

/// A range as people count: lines and characters from 1, cut to the first line.
struct Position {
  uint32_t line;
  uint32_t column;
  uint32_t width;
  std::string sourceLine;
};

Position locate(Range range);
/// The same, given the number of the range's line and where that starts.
Position locate(Range range, uint32_t line, uint32_t lineStart);

}  // namespace pipec
