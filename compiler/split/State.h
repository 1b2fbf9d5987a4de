// What passes between the parts. In the one module that they are cut from, each field of the state is an input for each
// role in which it is read, and an output for each part that writes it.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "compiler/ir/Builder.h"
#include "compiler/split/Part.h"

namespace pipec::split {

/// What an input of that module holds. The last five are fields of the state.
enum class Role : uint8_t {
  Script,  ///< A small input, whole.
  Chunk,   ///< One chunk of a large input.
  Offset,  ///< Where the chunk starts.
  Last,    ///< Whether no chunk follows it.
  Length,  ///< That of a large input, whole.
  Before,  ///< A field of the state, for the earlier chunks.
  Left,    ///< For the earlier of two stretches that are combined.
  Right,   ///< For the later.
  Total,   ///< For all chunks.
};

/// That of the input through which a part reads the state in that role.
std::string nameOf(Role role);

/// The first fields count the items of the large inputs.
using Field = uint32_t;

/// A set of sources.
class Needs {
 public:
  Needs() = default;
  explicit Needs(Role role) : bits_(1U << static_cast<unsigned>(role)) {}

  void operator|=(Needs other) { bits_ |= other.bits_; }
  bool has(Role role) const { return (bits_ & Needs(role).bits_) != 0; }
  bool isOfChunk() const { return has(Role::Chunk) || has(Role::Offset) || has(Role::Last) || has(Role::Before); }
  bool isOfCombine() const { return has(Role::Left) || has(Role::Right); }
  /// Whether it takes knowledge of chunks that are yet to come.
  bool looksAhead() const { return has(Role::Total) || has(Role::Length); }

 private:
  unsigned bits_ = 0;
};

/// The leaves of a field in each of its roles.
struct Merged {
  ir::Values left, right, both, total;
  Field field = 0;
};

class State {
 public:
  struct Reading {
    Role role = Role::Script;
    Field field = 0;
  };
  struct Writing {
    Part part;
    std::optional<Field> field;  ///< None for an output of the script.
  };
  using Merge = std::function<ir::Values(const ir::Values& left, const ir::Values& right)>;

  explicit State(ir::Module& module);

  Field addField(rt::Type type);
  /// Says what a field is for one chunk, and how two merge.
  Merged define(ir::Builder& b, Field field, const ir::Values& share, const Merge& merge);
  /// The same for a new field that may hold arrays, given by the leaves of its value.
  Merged define(ir::Builder& b, const ir::Carrier& carrier, const ir::Values& share, const Merge& merge);
  Merged define(ir::Builder& b, const ir::Carrier& carrier, const ir::Values& share, const ir::Region& merge);
  /// Gives the sum for all chunks.
  ir::Value defineCount(ir::Builder& b, Field field, ir::Value share);
  ir::Values read(ir::Builder& b, Role role, Field field);
  /// The field's scalars for the earlier chunks, or `initial` in the first chunk.
  ir::Values carried(ir::Builder& b, Field field, const ir::Values& initial);
  /// A field that holds an array, for the earlier chunks. It is empty in the first chunk.
  ir::Values carried(ir::Builder& b, Field field, const ir::Carrier& carrier);
  ir::Value isLast(ir::Builder& b);
  /// Gives one of the script's outputs to the chunks, rather than to `Part::Finish`.
  void streamOutput(uint32_t output) { writings_[output] = {Part::Chunk, std::nullopt}; }

  const std::vector<uint32_t>& large() const { return large_; }
  const rt::Type& typeOf(Field field) const { return fields_[field]; }
  Reading readingOf(uint32_t input) const;
  Writing writingOf(uint32_t output) const;

  Needs needsOf(ir::Value value);
  Needs needsOf(const ir::Stmt& stmt);

 private:
  uint32_t inputFor(Role role, Field field);
  ir::Value hasEarlier(ir::Builder& b, Field field);
  void write(ir::Builder& b, Part part, Field field, ir::Values leaves);

  ir::Module& module_;
  std::vector<uint32_t> large_;
  std::vector<rt::Type> fields_;
  std::map<std::pair<Role, Field>, uint32_t> inputs_;
  std::map<uint32_t, Reading> readings_;
  std::map<uint32_t, Writing> writings_;
  std::unordered_map<const ir::Stmt*, Needs> needs_;
};

}  // namespace pipec::split
