#include "compiler/split/Steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/ir/Extract.h"
#include "compiler/ir/Rewriter.h"
#include "compiler/passes/Passes.h"
#include "compiler/split/Obstacle.h"
#include "compiler/split/Types.h"

namespace pipec::split {
namespace {

using namespace ir;

/// Those of the state that some part reads.
using Fields = std::set<Field>;

/// Whether a part runs the statement for its own sake.
bool isRoot(State& state, const Stmt& stmt, Part part, const Fields& fields) {
  if (const auto* output = stmt.as<Output>()) {
    const State::Writing writing = state.writingOf(output->output);
    return writing.part == part && (!writing.field || fields.contains(*writing.field));
  }
  if (!stmt.effects.outputs && (!stmt.effects.fails || stmt.is<Pass>() || onlyComputes(stmt))) return false;
  const Needs needs = state.needsOf(stmt);
  if (needs.isOfChunk()) return part == Part::Chunk;
  if (needs.isOfCombine()) return part == Part::Combine;
  // A wrong argument should not wait for the last chunk.
  return part == Part::Finish || (part == Part::Chunk && stmt.is<Check>() && !needs.looksAhead());
}

/// The part's statements, in their order.
Block codeOf(const Module& module, State& state, Part part, const Fields& fields) {
  return passes::neededFor(module.body, {}, [&](const Stmt& stmt) { return isRoot(state, stmt, part, fields); });
}

Fields fieldsRead(const Module& module, State& state) {
  Fields fields;
  for (Field count = 0; count < state.large().size(); ++count) fields.insert(count);
  for (size_t known = 0; std::exchange(known, fields.size()) != fields.size();) {
    for (const Part part : {Part::Finish, Part::Chunk, Part::Combine}) {
      walk(codeOf(module, state, part, fields), [&](const Stmt& stmt) {
        if (const auto input = inputOf(stmt)) fields.insert(state.readingOf(*input).field);
      });
    }
  }
  return fields;
}

/// Those that a chunk reads of the chunks before it.
Fields fieldsCarried(const State& state, const Block& chunk) {
  Fields fields;
  walk(chunk, [&](const Stmt& stmt) {
    const auto input = inputOf(stmt);
    if (input && state.readingOf(*input).role == Role::Before) fields.insert(state.readingOf(*input).field);
  });
  return fields;
}

/// Blames the first use of a total by code that works on a chunk.
void requireOneSweep(State& state, const Block& code) {
  const auto isTotal = [&](Value value) { return state.needsOf(value).has(Role::Total); };
  for (const Stmt* stmt : code) {
    const Needs needs = state.needsOf(*stmt);
    if (!needs.has(Role::Total) || !(needs.isOfChunk() || needs.isOfCombine() || stmt->is<Output>())) continue;
    // Values in regions are known only by the statements that define them, so this may find none.
    const Stmt* user = nullptr;
    walk({stmt}, [&](const Stmt& inner) {
      const bool reads = std::ranges::any_of(inner.operands, isTotal) && state.needsOf(inner).isOfChunk();
      if (reads && !user) user = &inner;
    });
    throw Obstacle((user ? user : stmt)->origin, kSweepsTwice);
  }
}

/// Gives a part's copy its own inputs and outputs, with the fields of the state as one record.
class Porter : public Rewriter {
 public:
  Porter(Builder& builder, const Module& whole, const Extract& copy, State& state, Part part, const Fields& fields,
         const Fields& carried)
      : Rewriter(builder), whole_(whole), inputs_(copy.inputs), state_(state), part_(part), carried_(carried) {
    std::vector<rt::Type> types;
    uint32_t leaves = 0;
    for (const Field field : fields) {
      types.push_back(state.typeOf(field));
      firstLeaf_[field] = std::exchange(leaves, leaves + static_cast<uint32_t>(rt::leavesOf(types.back()).size()));
    }
    type_ = recordOf(std::move(types));
    m_.inputs.clear();
    m_.outputs.clear();
  }

  void outputState() {
    if (part_ == Part::Finish) return;
    Values leaves;
    for (const auto& [field, own] : written_) leaves = join(std::move(leaves), own);
    b_.emit(Output{portFor(m_.outputs, {nameOf(Role::Total), type_}), std::move(leaves)});
  }

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (const auto* input = stmt.as<Input>()) {
      const Value leaf = b_.emit(renumbered(*input))[0];
      return {isLeftOutInBrief(*input) ? b_.select(isBrief(), b_.integer(0), leaf) : leaf};
    }
    if (const auto* supplied = stmt.as<Supplied>()) return b_.emit(Supplied{renumbered(supplied->input)});
    const auto* output = stmt.as<Output>();
    if (!output) return Rewriter::rewrite(stmt);
    const State::Writing writing = state_.writingOf(output->output);
    if (writing.field) {
      written_[*writing.field] = mapped(output->leaves);
    } else if (writing.part == part_) {
      m_.outputs.push_back(whole_.outputs[output->output]);
      b_.emit(Output{static_cast<uint32_t>(m_.outputs.size() - 1), mapped(output->leaves)});
    }
    return {};
  }

 private:
  static bool isField(Role role) { return role >= Role::Length; }

  /// Whether it is the length of an array that is combined, and that no chunk needs of the earlier ones.
  bool isLeftOutInBrief(const Input& input) const {
    const auto [role, field] = state_.readingOf(inputs_[input.input]);
    const bool isLength = input.longest && field >= state_.large().size();
    return isLength && (role == Role::Left || role == Role::Right) && !carried_.empty() && !carried_.contains(field);
  }

  Value isBrief() {
    const uint32_t port = portFor(m_.inputs, {"$brief", {.scalar = Scalar::Bool}, /*hasDefault=*/true});
    const Value supplied = b_.emit(Supplied{port})[0];
    return b_.compute(Op::And, {supplied, b_.emit(Input{port, 0, {Scalar::Bool}})[0]});
  }

  Input renumbered(Input input) {
    const auto [role, field] = state_.readingOf(inputs_[input.input]);
    if (isField(role)) input.leaf += firstLeaf_.at(field);
    input.input = renumbered(input.input);
    return input;
  }

  uint32_t renumbered(uint32_t input) {
    Module::Port port = whole_.inputs[inputs_[input]];
    const Role role = state_.readingOf(inputs_[input]).role;
    if (isField(role)) port.type = type_;
    if (role == Role::Length) port = part_ == Part::Finish ? Module::Port{nameOf(Role::Total), type_} : lengthsPort();
    port.isLarge = false;
    return portFor(m_.inputs, port);
  }

  Module::Port lengthsPort() const {
    rt::Type lengths{.kind = rt::Type::Kind::Record};
    for (const uint32_t input : state_.large()) {
      lengths.parts.push_back({.scalar = Scalar::I64});
      lengths.names.push_back(whole_.inputs[input].name);
    }
    return {nameOf(Role::Length), std::move(lengths)};
  }

  static uint32_t portFor(std::vector<Module::Port>& ports, const Module::Port& port) {
    const auto index = static_cast<uint32_t>(std::ranges::find(ports, port.name, &Module::Port::name) - ports.begin());
    if (index == ports.size()) ports.push_back(port);
    return index;
  }

  const Module& whole_;
  const std::vector<uint32_t>& inputs_;
  State& state_;
  Part part_;
  const Fields& carried_;
  rt::Type type_;
  std::map<Field, uint32_t> firstLeaf_;
  std::map<Field, Values> written_;
};

}  // namespace

Module cutPart(Module& module, State& state, Part part) {
  passes::removeDeadCode(module);
  const Fields fields = fieldsRead(module, state);
  const Block chunk = codeOf(module, state, Part::Chunk, fields);
  const Fields carried = fieldsCarried(state, chunk);
  requireOneSweep(state, chunk);
  requireOneSweep(state, codeOf(module, state, Part::Combine, fields));

  Extract copy = extract(module, codeOf(module, state, part, fields));
  Builder b(copy.module);
  Porter porter(b, module, copy, state, part, fields, carried);
  porter.run(copy.module.body);
  porter.outputState();
  copy.module.body = b.finish();
  return std::move(copy.module);
}

}  // namespace pipec::split
