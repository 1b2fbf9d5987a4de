// Unicode's encodings. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/data/files/Disk.h"

namespace pipec::data {

/// The text of a file without its byte order mark, converted if that says UTF-16 or UTF-32.
/// Converted text of more than `memoryBytes` is spooled.
FileBytes toUtf8(const FileBytes& file, size_t memoryBytes = SIZE_MAX);

bool isUtf8(std::string_view text);

/// Takes the first character off `text`, which must not be empty. Gives nothing if that is not UTF-8.
std::optional<char32_t> takeCharacter(std::string_view& text);

/// Returns false if Unicode has no such character.
bool appendCharacter(std::string& text, char32_t character);

}  // namespace pipec::data
