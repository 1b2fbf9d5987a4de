// Values as text.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>

#include "tools/data/values/Layout.h"

namespace pipec::data {

enum class Notation : uint8_t {
  Json,
  Script,  ///< For people: as a script would write the value, with long arrays abridged.
};

constexpr int64_t kMaxItemsShown = 100;
constexpr int64_t kItemsAtEachEnd = 5;

/// On one line, with no newline after it. In a string, bytes that are not UTF-8 become U+FFFD.
void print(std::FILE* file, const rt::Type& type, const rt::HostValue& value, Notation notation);

using TextSink = std::function<void(std::string_view text)>;
TextSink sinkOf(std::FILE* file);

/// `index` is the part's position among all of its kind in the value.
void printPart(const TextSink& put, const Layout& part, const rt::HostValue& value, int64_t index, Notation notation);
/// What goes around and between the fields of a tuple or record.
void printFields(const TextSink& put, const Layout& layout, Notation notation,
                 const std::function<void(const Layout& field)>& printField);
/// What goes around and between the items of an array, of which it may leave some out.
void printList(const TextSink& put, int64_t items, Notation notation, const std::function<void(int64_t)>& printItem);

/// As a JSON string.
std::string quote(std::string_view text);

/// The bytes of a value of type `str`.
host::Bytes textOf(const rt::HostValue& value);

}  // namespace pipec::data
