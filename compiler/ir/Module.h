// A whole script in IR, and the owner of its values and statements.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include <deque>
#include <optional>
#include <vector>

#include "compiler/ir/Bounds.h"
#include "compiler/ir/Node.h"
#include "compiler/ir/SourceLine.h"
#include "compiler/syntax/Source.h"

namespace pipec::rt {
struct Site;
}

namespace pipec::ir {

struct LookupTable {
  Scalar type;
  std::vector<Word> entries;  ///< At least one.

  bool operator==(const LookupTable&) const = default;
};

/// Exactly what stands at an origin.
struct SourceSpan {
  Position position;
  std::string stage;  ///< The library function that is called there, if any.
};

class Module {
 public:
  struct Port {
    std::string name;
    rt::Type type;
    bool hasDefault = false;  ///< Of an input, as is the next.
    bool isLarge = false;     ///< Whether it is to come in chunks.
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<rt::Site> sites;
  std::vector<LookupTable> tables;
  std::vector<SourceLine> lines{1};
  std::vector<SourceSpan> spans{1};  ///< One for each of `lines`, but only where an input is large.
  Block body;
  /// Given to new statements. One that redefines results keeps their origin.
  Origin origin;

  Module();
  Module(Module&&) noexcept;
  Module& operator=(Module&&) noexcept;
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  /// A value for a region or a statement to define.
  Value newValue(Type type, Bounds bounds);
  Value newValue(Type type) { return newValue(type, Bounds::of(type)); }
  /// Equal constants are one value, in scope everywhere.
  Value constant(Scalar type, Word word);
  /// A constant to stand where the value does not matter; of a buffer type, an empty buffer.
  Value zero(Type type);
  Values zerosLike(const Values& values);
  /// Makes the node the definition of `results`. It is in no block yet.
  const Stmt* add(Node node, Values results);

  /// How many statements have been made, whether or not they are still in a block.
  size_t statementsMade() const { return statements_.size(); }

  Type typeOf(Value value) const { return values_[value.id].type; }
  Scalar scalarOf(Value value) const { return typeOf(value).scalar; }
  std::vector<Type> typesOf(const Values& values) const;
  Bounds boundsOf(Value value) const { return values_[value.id].bounds; }
  std::optional<Word> constantOf(Value value) const { return values_[value.id].constant; }
  /// Null for a constant or a parameter.
  const Stmt* definitionOf(Value value) const { return values_[value.id].definition; }

  template <class T>
  const T* definedBy(Value value) const {
    const Stmt* definition = definitionOf(value);
    return definition ? definition->as<T>() : nullptr;
  }
  /// The operands, if the value is the result of this operation.
  const Values* operandsOf(Value value, Op op) const;
  /// Which of its definition's results the value is.
  size_t positionOf(Value value) const;
  /// Follows the results of passes inwards, to a result of a positional statement. Any other value is its own.
  Value originOf(Value value) const;

 private:
  struct ValueInfo {
    Type type;
    Bounds bounds;
    std::optional<Word> constant;
    const Stmt* definition = nullptr;
  };

  Value intern(Type type, Word word);
  void gatherInputs(Stmt& stmt) const;

  std::vector<ValueInfo> values_{1};                            // The first stands for no value.
  llvm::DenseMap<std::pair<uint32_t, Word>, Value> constants_;  ///< By their types' bits, and their own.
  std::deque<Stmt> statements_;
};

}  // namespace pipec::ir
