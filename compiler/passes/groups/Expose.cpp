#include "compiler/passes/groups/Expose.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/ir/Rewriter.h"
#include "compiler/passes/Passes.h"

namespace pipec::passes::groups {
namespace {

using namespace ir;

class RowExposer : public Rewriter {
 public:
  RowExposer(Builder& builder, const Treat& treat, Exposed& exposed)
      : Rewriter(builder), treat_(treat), exposed_(exposed) {}

 protected:
  Values rewrite(const Stmt& stmt) override {
    if (stmt.is<GroupBy>()) return rewriteGrouping(stmt);
    if (inReader_) return rewriteInReader(stmt);
    const bool reads = std::ranges::any_of(stmt.inputs, [&](Value input) { return carriers_.contains(mapped(input)); });
    if (!reads || !(stmt.is<Map>() || stmt.is<Pass>())) return Rewriter::rewrite(stmt);

    inReader_ = true;
    Node node = copy(stmt);
    inReader_ = false;
    Region& body = *partsOf(node).regions[0];
    body = hoistInvariants(b_, mapped(stmt.operands[0]), withoutDeadCode(m_, body));
    body = b_.overPositions([&](Value row) { return ir::apply(b_, withNestedPassesFused(m_, body), {row}); });
    const Values results = b_.emit(node);
    const bool handsOnRows = std::ranges::any_of(m_.typesOf(results), [](Type type) { return type.rank > 1; });
    if (handsOnRows) noteCarrier(results, body);
    return results;
  }

 private:
  Values rewriteGrouping(const Stmt& stmt) {
    const GroupBy& node = *stmt.as<GroupBy>();
    const Treatment treatment = nested() ? Treatment::Sort : treat_(stmt);
    if (treatment == Treatment::Sort) return apply(node.sorted, mapped(node.array));
    Values results = b_.emit(copy(stmt));
    if (treatment == Treatment::Expose) {
      exposed_.originals[results[0]] = &stmt;
      for (const Value column : groupsOf(node, results).rows) carriers_.insert(column);
    }
    return results;
  }

  Values rewriteInReader(const Stmt& stmt) {
    if (const auto* at = stmt.as<At>()) {
      const auto code = codeOf_.find(mapped(at->view));
      if (code != codeOf_.end()) return apply(Region(code->second), {mapped(at->index)});
    }
    Values results = Rewriter::rewrite(stmt);
    const auto* map = stmt.is<Map>() && !results.empty() ? m_.definedBy<Map>(results[0]) : nullptr;
    for (size_t i = 0; map && i < results.size(); ++i) codeOf_[results[i]] = columnOf(map->body, i);
    return results;
  }

  /// A column that takes a pass stays where it is, so that its readers all get the same bits.
  void noteCarrier(const Values& columns, const Region& body) {
    carriers_.insert(columns.begin(), columns.end());
    for (size_t i = 0; i < columns.size(); ++i) {
      Region code = columnOf(body, i);
      if (!effectsOf(code.body).passes) codeOf_[columns[i]] = std::move(code);
    }
  }

  /// A copy, since removing dead code redefines the statements that it prunes.
  Region columnOf(const Region& body, size_t column) {
    return withoutDeadCode(
        m_, b_.overPositions([&](Value position) { return Values{ir::apply(b_, body, {position})[column]}; }));
  }

  const Treat& treat_;
  Exposed& exposed_;
  std::unordered_set<Value> carriers_;  ///< Top-level views that may lead to the rows.
  std::unordered_map<Value, Region> codeOf_;
  bool inReader_ = false;
};

}  // namespace

Exposed exposeRows(Module& module, const Treat& treat) {
  Exposed exposed;
  Builder b(module);
  RowExposer(b, treat, exposed).run(module.body);
  exposed.code = withoutDeadCode(module, {.body = b.finish()}).body;
  return exposed;
}

}  // namespace pipec::passes::groups
