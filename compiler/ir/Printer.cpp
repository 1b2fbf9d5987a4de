#include "compiler/ir/Printer.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "compiler/ir/Monoid.h"

namespace pipec::ir {
namespace {

std::string_view nameOf(Algebra algebra) {
  constexpr std::string_view kNames[] = {"sequential", "associative", "commutative", "exact"};
  return kNames[static_cast<size_t>(algebra)];
}

class Printer {
 public:
  explicit Printer(const Module& module) : module_(module) {
    walk(module.body, [&](const Stmt& stmt) {
      used_.insert(stmt.operands.begin(), stmt.operands.end());
      for (const Region* region : stmt.regions) used_.insert(region->results.begin(), region->results.end());
    });
  }

  std::string block(const Block& statements) {
    std::string text;
    for (const Stmt* stmt : statements) {
      stmt_ = stmt;
      text += indent() + (stmt->results.empty() ? "" : define(stmt->results) + " = ");
      text += std::visit(*this, stmt->node) + "\n";
    }
    return text;
  }

  std::string operator()(const Input& n) const {
    const std::string leaf = n.leaf == Input::kSupplied ? "supplied" : std::to_string(n.leaf);
    return fmt::format("input {}.{}", module_.inputs[n.input].name, leaf);
  }
  std::string operator()(const Output& n) const {
    const std::string& name = module_.outputs[n.output].name;
    return fmt::format("{} {}", name.empty() ? "print" : "output " + name, use(n.leaves));
  }
  std::string operator()(const Compute& n) const { return fmt::format("{} {}", infoOf(n.op).name, use(n.operands)); }
  std::string operator()(const Lookup& n) const { return fmt::format("lookup table{}[{}]", n.table, use(n.index)); }
  std::string operator()(const Check& n) const {
    return fmt::format("check {} at line {} ({})", use(n.condition), module_.sites[n.site].line, use(n.values));
  }
  std::string operator()(const If& n) {
    const std::string then = region(n.then);
    return fmt::format("if {} {} else {}", use(n.condition), then, region(n.otherwise));
  }
  std::string operator()(const Loop& n) { return fmt::format("loop from ({}) {}", use(n.initial), region(n.body)); }
  std::string operator()(const Map& n) {
    return fmt::format("map{} {} {}", n.once ? ".once" : "", use(n.length), region(n.body));
  }
  std::string operator()(const At& n) const { return fmt::format("at {}[{}]", use(n.view), use(n.index)); }
  std::string operator()(const Flatten& n) const {
    return fmt::format("flatten {} rows of {}: {}", use(n.rows), use(n.lengths), use(n.columns));
  }
  std::string operator()(const Load& n) const {
    return fmt::format("load{} {}[{}]", n.once ? ".once" : "", use(n.buffer), use(n.index));
  }
  std::string operator()(const Pass& n) {
    return fmt::format("pass {}{} {}", use(n.length), n.start ? " shared from " + use(n.start) : "", region(n.body));
  }
  std::string operator()(const Combine& n) {
    const States states = statesOf(stmt_->results);
    const bool scans =
        std::ranges::any_of(join(states.before, states.after), [&](Value v) { return used_.contains(v); });
    const std::string_view kind = scans ? "scan" : "reduce";
    if (n.sums.size() == 2 && n.sums[0] == SumField::Double) {
      return fmt::format("{} add {}{}", kind, use(n.items[0]), guard(n.guard));
    }
    if (const auto op = simpleOperator(module_, n)) {
      return fmt::format("{} {} {}{}", kind, infoOf(*op).name, use(n.items), guard(n.guard));
    }
    return fmt::format("{} {} {}{} from ({}) {}", kind, nameOf(n.algebra), use(n.items), guard(n.guard), use(n.initial),
                       region(n.op));
  }
  std::string operator()(const Store& n) const {
    return fmt::format("store{} {}[{}] = {}{}", n.pinned ? ".pinned" : "", n.into ? use(n.into) : "new", use(n.index),
                       use(n.item), guard(n.guard));
  }
  std::string operator()(const Accumulate& n) {
    return fmt::format("accumulate {} ({})[{} of {}], {}{} from ({}) {}", nameOf(n.algebra), use(n.into), use(n.index),
                       use(n.slots), use(n.items), guard(n.guard), use(n.identity), region(n.op));
  }
  std::string operator()(const Sort& n) {
    std::string items = n.rows ? rows(*n.rows) : "of " + use(n.columns);
    if (n.rest) items += fmt::format(" merging from {} on {}", use(n.rest->start), use(n.rest->columns));
    return fmt::format("sort {} {} {} {}", use(n.length), items, n.by == Sort::By::Key ? "by" : "with",
                       region(n.order));
  }

 private:
  std::string rows(const Sort::Rows& n) {
    const std::string start = region(n.start);
    return fmt::format("in {} rows up to {} from {} of {}", use(n.count), use(n.longest), start, region(n.item));
  }

  std::string indent() const { return std::string(2 * depth_, ' '); }

  std::string region(const Region& region) {
    std::string text = region.params.empty() ? "{\n" : "(" + define(region.params) + ") {\n";
    ++depth_;
    text += block(region.body);
    if (!region.results.empty()) text += indent() + "yield " + use(region.results) + "\n";
    --depth_;
    return text + indent() + "}";
  }

  std::string define(const Values& values) {
    std::string text;
    for (const Value value : values) {
      if (!text.empty()) text += ", ";
      if (used_.contains(value)) numbers_.emplace(value, numbers_.size());
      text += used_.contains(value) ? use(value) + ": " + toString(module_.typeOf(value)) : "_";
    }
    return text;
  }

  std::string use(Value value) const {
    if (const auto word = module_.constantOf(value)) {
      return module_.typeOf(value).isScalar() ? formatWord(module_.scalarOf(value), *word) : "empty";
    }
    const auto found = numbers_.find(value);
    return found == numbers_.end() ? "%undefined" : fmt::format("%{}", found->second);
  }

  std::string use(const Values& values) const {
    std::string text;
    for (const Value value : values) text += (text.empty() ? "" : ", ") + use(value);
    return text;
  }

  std::string guard(Value value) const { return module_.constantOf(value) == 1 ? "" : " if " + use(value); }

  const Module& module_;
  std::unordered_set<Value> used_;
  std::unordered_map<Value, size_t> numbers_;
  const Stmt* stmt_ = nullptr;
  size_t depth_ = 0;
};

}  // namespace

std::string toString(const Module& module) { return Printer(module).block(module.body); }

}  // namespace pipec::ir
