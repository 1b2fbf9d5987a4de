#include "compiler/ir/Extract.h"

#include <map>
#include <unordered_map>
#include "runtime/plan/Plan.h"

namespace pipec::ir {
namespace {

using Renumbering = std::map<uint32_t, uint32_t>;

template <class T>
void carryOver(uint32_t& index, const std::vector<T>& from, std::vector<T>& to, Renumbering& renumbering) {
  const auto [entry, isNew] = renumbering.try_emplace(index, static_cast<uint32_t>(to.size()));
  if (isNew) to.push_back(from[index]);
  index = entry->second;
}

class Extractor {
 public:
  explicit Extractor(const Module& from) : from_(from) { to_.outputs = from.outputs; }

  Extract run(const Block& block) && {
    for (const Stmt* stmt : block) append(*stmt, /*prints=*/true);
    std::vector<uint32_t> inputs(inputs_.size());
    for (const auto& [original, copy] : inputs_) inputs[copy] = original;
    return {std::move(to_), std::move(inputs)};
  }

 private:
  void append(const Stmt& stmt, bool prints) {
    for (const Value input : stmt.inputs) {
      if (!copies_.contains(input)) append(*from_.definitionOf(input), /*prints=*/false);
    }
    to_.body.push_back(copy(stmt, prints));
  }

  const Stmt* copy(const Stmt& stmt, bool prints) {
    Node node = stmt.node;
    if (auto* n = std::get_if<Input>(&node)) carryOver(n->input, from_.inputs, to_.inputs, inputs_);
    if (auto* n = std::get_if<Supplied>(&node)) carryOver(n->input, from_.inputs, to_.inputs, inputs_);
    if (auto* n = std::get_if<Sort>(&node); n && n->site) carryOver(*n->site, from_.sites, to_.sites, sites_);
    if (auto* n = std::get_if<Check>(&node)) carryOver(n->site, from_.sites, to_.sites, sites_);
    if (auto* n = std::get_if<Lookup>(&node)) carryOver(n->table, from_.tables, to_.tables, tables_);
    const Parts parts = partsOf(node);
    for (Value* operand : parts.operands) *operand = use(*operand);
    for (Region* region : parts.regions) copy(*region, prints);

    Values results;
    for (const Value result : stmt.results) {
      results.push_back(newValueLike(result));
      // Some of a statement's results may have been given another definition since.
      if (from_.definitionOf(result) == &stmt) copies_[result] = results.back();
    }
    to_.origin = stmt.origin;
    carryOver(to_.origin.index, from_.lines, to_.lines, lines_);
    return to_.add(std::move(node), std::move(results));
  }

  void copy(Region& region, bool prints) {
    for (Value& param : region.params) {
      const Value original = param;
      param = copies_[original] = newValueLike(original);
    }
    if (!prints) std::erase_if(region.body, [](const Stmt* stmt) { return stmt->is<Output>(); });
    for (const Stmt*& stmt : region.body) stmt = copy(*stmt, prints);
    for (Value& result : region.results) result = use(result);
  }

  Value newValueLike(Value value) { return to_.newValue(from_.typeOf(value), from_.boundsOf(value)); }

  Value use(Value value) {
    if (!value) return value;
    const std::optional<Word> word = from_.constantOf(value);
    if (!word) return copies_.at(value);
    const Type type = from_.typeOf(value);
    return type.isScalar() ? to_.constant(type.scalar, *word) : to_.zero(type);
  }

  const Module& from_;
  Module to_;
  std::unordered_map<Value, Value> copies_;
  Renumbering inputs_, sites_, tables_;
  Renumbering lines_{{0, 0}};
};

}  // namespace

Extract extract(const Module& from, const Block& block) { return Extractor(from).run(block); }

}  // namespace pipec::ir
