// What to make of a script whose inputs come in chunks. docs/splitting.md says how the parts are called.
#pragma once

#include <cstdint>
#include <string>

namespace pipec {

/// The input through which each part learns a width of a large input's rows, which is that leaf of it.
inline std::string widthInputOf(const std::string& input, size_t leaf) {
  return "$width" + std::to_string(leaf) + '_' + input;
}

enum class Part : uint8_t {
  Whole,    ///< The script as it is.
  Chunk,    ///< From one chunk to its state, and to its share of the outputs that go item by item.
  Combine,  ///< From the states of two neighbouring stretches to that of both.
  Finish,   ///< From the state of all the chunks to the other outputs.
};

}  // namespace pipec
