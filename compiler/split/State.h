// What passes between the parts, as inputs and outputs of the one module that they are cut from.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "compiler/ir/Builder.h"
#include "compiler/split/Part.h"

namespace pipec::split {

/// What an input of that module holds.
enum class Source : uint8_t {
  Script,  ///< A small input, whole.
  Chunk,   ///< One chunk of a large input.
  Offset,  ///< Where the chunk starts.
  Length,  ///< That of a large input, whole.
  Before,  ///< A field of the state, for the earlier chunks.
  Left,    ///< For the earlier of two stretches that are combined.
  Right,   ///< For the later.
  Total,   ///< For all chunks.
};

/// The first fields count the items of the large inputs.
using Field = uint32_t;

/// A set of sources.
class Needs {
 public:
  Needs() = default;
  explicit Needs(Source source) : bits_(1U << static_cast<unsigned>(source)) {}

  void operator|=(Needs other) { bits_ |= other.bits_; }
  bool has(Source source) const { return (bits_ & Needs(source).bits_) != 0; }
  bool isOfChunk() const { return has(Source::Chunk) || has(Source::Offset) || has(Source::Before); }
  bool isOfCombine() const { return has(Source::Left) || has(Source::Right); }
  /// Whether it takes knowledge of chunks that are yet to come.
  bool looksAhead() const { return has(Source::Total) || has(Source::Length); }

 private:
  unsigned bits_ = 0;
};

/// The leaves of a field in each of its roles.
struct Merged {
  ir::Values left, right, both, total;
};

class State {
 public:
  struct Reading {
    Source source = Source::Script;
    Field field = 0;
  };
  struct Writing {
    Part part;
    std::optional<Field> field;  ///< None for an output of the script.
  };
  using Merge = std::function<ir::Values(const ir::Values& left, const ir::Values& right)>;

  State(ir::Module& module, const std::vector<uint32_t>& large);

  Field addField(rt::Type type);
  /// Says what a field is for one chunk, and how two merge.
  Merged define(ir::Builder& b, Field field, const ir::Values& share, const Merge& merge);
  /// Gives the sum for all chunks.
  ir::Value defineCount(ir::Builder& b, Field field, ir::Value share);
  ir::Values read(ir::Builder& b, Source source, Field field);
  /// The field's scalars for the earlier chunks, or `initial` in the first chunk.
  ir::Values carried(ir::Builder& b, Field field, const ir::Values& initial);
  /// Values of these types that count as totals, and that nothing defines.
  ir::Values placeholders(ir::Builder& b, const std::vector<ir::Type>& types);
  /// Gives one of the script's outputs to the chunks, rather than to `Part::Finish`.
  void streamOutput(uint32_t output) { writings_[output] = {Part::Chunk, std::nullopt}; }

  const std::vector<uint32_t>& large() const { return large_; }
  const rt::Type& typeOf(Field field) const { return fields_[field]; }
  Reading readingOf(uint32_t input) const;
  Writing writingOf(uint32_t output) const;

  Needs needsOf(ir::Value value);
  Needs needsOf(const ir::Stmt& stmt);

 private:
  uint32_t inputFor(Source source, Field field);
  void write(ir::Builder& b, Part part, Field field, ir::Values leaves);

  ir::Module& module_;
  std::vector<uint32_t> large_;
  std::vector<rt::Type> fields_;
  std::map<std::pair<Source, Field>, uint32_t> inputs_;
  std::map<uint32_t, Reading> readings_;
  std::map<uint32_t, Writing> writings_;
  std::unordered_map<const ir::Stmt*, Needs> needs_;
};

}  // namespace pipec::split
