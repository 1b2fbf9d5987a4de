// Unicode's encodings. Failures are `rt::Error::Kind::Call`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/data/files/Disk.h"

namespace pipec::data {

/// The text of a file without its byte order mark. It is converted from the encoding that the mark shows, or else from
/// `encoding`, if that is not empty. Converted text of more than `memoryBytes` is spooled.
FileBytes toUtf8(const FileBytes& file, const std::string& encoding = "", size_t memoryBytes = SIZE_MAX);

bool isUtf8(std::string_view text);

/// Takes the first character off `text`, which must not be empty. Gives nothing if that is not UTF-8.
std::optional<char32_t> takeCharacter(std::string_view& text);

/// Returns false if Unicode has no such character.
bool appendCharacter(std::string& text, char32_t character);

}  // namespace pipec::data
