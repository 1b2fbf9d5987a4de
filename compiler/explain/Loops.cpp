#include "compiler/explain/Loops.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace pipec::explain {

class Loops::Lister {
 public:
  Lister(Loops& loops, Step& step, size_t number) : loops_(loops), names_(loops.names_), step_(step), number_(number) {}

  /// Goes through the regions of a statement, which stands in `depth` loops.
  void enter(const ir::Stmt& stmt, size_t depth, bool conditional) {
    const bool isLoop = stmt.is<ir::Loop>() || ir::isSweep(stmt);
    // A position is the same whatever the length, but any other parameter follows from the statement's inputs.
    const Levels ofParams = (stmt.is<ir::Pass>() ? 0 : levelsOf(stmt)) | (isLoop ? bit(depth) : 0);
    for (const ir::Region* region : stmt.regions) {
      for (const ir::Value param : region->params) levels_[param] = ofParams | (stmt.positional ? bit(depth - 1) : 0);
      for (const ir::Stmt* inner : region->body)
        visit(*inner, depth + (isLoop ? 1 : 0), stmt.is<ir::If>() || conditional);
    }
  }

 private:
  /// A bit for each of the enclosing loops on whose position or state something depends, from the step's own.
  using Levels = uint64_t;

  static constexpr size_t kMostLevels = 63;

  static Levels bit(size_t depth) { return Levels{1} << std::min(depth, kMostLevels); }

  Levels levelsOf(const ir::Stmt& stmt) {
    Levels levels = 0;
    for (const ir::Value input : stmt.inputs) levels |= levels_[input];
    return levels;
  }

  void visit(const ir::Stmt& stmt, size_t depth, bool conditional) {
    const Levels levels = levelsOf(stmt) | (stmt.positional ? bit(depth - 1) : 0);
    if (stmt.is<ir::Pass>() || stmt.is<ir::Loop>() || stmt.is<ir::Sort>()) {
      const std::string place = stmt.origin.index == 0 ? "" : ", at " + names_.line(stmt.origin);
      step_.loops.push_back(
          {.depth = depth,
           .text = fmt::format("{}{}{}", describe(stmt), place, conditional ? ", under a condition" : ""),
           .repeats = repeatsOf(stmt, levels, depth, conditional)});
    }
    enter(stmt, depth, conditional);
    for (const ir::Value result : stmt.results) levels_[result] = levels;
  }

  std::string describe(const ir::Stmt& stmt) const {
    if (stmt.is<ir::Loop>()) return "a loop that runs until it is done";
    if (const auto* sort = stmt.as<ir::Sort>()) return "a sort of " + names_.extent(sort->length);
    const ir::Pass& pass = *stmt.as<ir::Pass>();
    return fmt::format("a loop of {}{}", names_.extent(pass.length), pass.sharing ? " that threads share" : "");
  }

  std::string repeatsOf(const ir::Stmt& stmt, Levels levels, size_t depth, bool conditional) {
    const auto unused = static_cast<size_t>(std::countr_one(levels));
    if (unused < std::min(depth, kMostLevels)) {
      return unused == 0 ? "for each position of the step, though it does not depend on that"
                         : fmt::format("in each round of the loop {} out, though it does not depend on that",
                                       depth - unused == 1 ? "one level" : fmt::format("{} levels", depth - unused));
    }
    if (conditional || stmt.origin.index == 0) return "";
    ir::Values arrays = stmt.inputs;
    llvm::erase_if(arrays, [&](ir::Value input) { return !loops_.module_.typeOf(input).stored; });
    const size_t first = loops_.firstSteps_.try_emplace({stmt.origin.index, stmt.cost, arrays}, number_).first->second;
    return first == number_ || arrays.empty() ? "" : fmt::format("here, after step {}", first);
  }

  Loops& loops_;
  const Names& names_;
  Step& step_;
  size_t number_;
  std::unordered_map<ir::Value, Levels> levels_;
};

void Loops::addTo(Step& step, size_t number, const ir::Stmt& stage) {
  Lister(*this, step, number).enter(stage, 0, false);
}

}  // namespace pipec::explain
