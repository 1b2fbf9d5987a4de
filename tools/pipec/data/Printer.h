// Values as text.
#pragma once

#include <cstdint>
#include <cstdio>

#include "runtime/Value.h"

namespace pipec::data {

enum class Notation : uint8_t {
  Json,
  Script,  ///< For people: as a script would write the value, with long arrays abridged.
};

/// On one line, with no newline after it. In a string, bytes that are not UTF-8 become U+FFFD.
void print(std::FILE* file, const rt::Type& type, const rt::HostValue& value, Notation notation);

/// As a JSON string.
std::string quote(std::string_view text);

/// The bytes of a value of type `str`.
std::string textOf(const rt::HostValue& value);

}  // namespace pipec::data
