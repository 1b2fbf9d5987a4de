#include "compiler/split/Context.h"

#include <algorithm>
#include <unordered_set>

#include "compiler/split/Obstacle.h"

namespace pipec::split {

using namespace ir;

namespace {

/// Finds the code that computes a value from leads, and from what needs no total.
class LeadFollower {
 public:
  LeadFollower(Context& cx, const Cut& cut) : cx_(cx), cut_(cut) {}

  const Block& code() const { return code_; }

  bool follow(Value value) {
    if (!cx_.state.needsOf(value).has(Role::Total)) return true;
    // An array that is made from another has no items before that has.
    if (const Lead* lead = factIn(cx_.leads, value))
      return std::ranges::mismatch(lead->cut, cut_).in1 == lead->cut.end();
    const Stmt* stmt = cx_.builder.module().definitionOf(value);
    if (!seen_.insert(stmt).second) return true;
    if (inputOf(*stmt) || isChunkedStage(*stmt)) return false;
    if (!std::ranges::all_of(stmt->inputs, [&](Value input) { return follow(input); })) return false;
    code_.push_back(stmt);
    return true;
  }

 private:
  Context& cx_;
  const Cut& cut_;
  std::unordered_set<const Stmt*> seen_;
  Block code_;
};

}  // namespace

const Space* Spaces::find(Value length) const {
  const Space* space = factIn(ofLength, length);
  return space ? space : factIn(ofEqualLength, length);
}

bool Spaces::anyChunked(std::span<const Value> values) const {
  return std::ranges::any_of(values, [&](Value value) { return isChunked(value); });
}

Space Context::spaceOf(Value length) const {
  const Space* space = spaces.find(length);
  if (!space) refuse(kNeedsAll);
  return *space;
}

Value Context::addSpace(Value length, const Cut& cut, Value share) {
  const Field count = state.addField({.scalar = Scalar::I64});
  spaces.ofLength[length] = {cut, state.carried(builder, count, Values{builder.integer(0)})[0], share};
  return state.defineCount(builder, count, share);
}

Values Context::columnsIn(const Space& space, std::span<const Value> columns) {
  Values parts;
  for (const Value column : columns) {
    const Cut* cut = factIn(spaces.columns, column);
    if (cut && *cut != space.cut) refuse(kGathers);
    const auto item = [&](Value position) {
      return Values{builder.at(scope.mapped(column), builder.compute(Op::Add, {position, space.base}))};
    };
    parts.push_back(cut ? scope.mapped(column) : builder.map(space.length, item)[0]);
  }
  return parts;
}

Values Context::knownIn(const Space& space, Values values) {
  for (Value& value : values) {
    LeadFollower follower(*this, space.cut);
    if (leads.empty() || !state.needsOf(value).has(Role::Total) || !follower.follow(value)) continue;
    const auto fromLeads = [&] {
      Rewriter copier(builder);
      for (const auto& [total, lead] : leads) copier.bind({total}, {lead.soFar});
      copier.run(follower.code());
      return Values{copier.mapped(value)};
    };
    const auto nothing = [&] { return Values{emptyLike(builder, builder.module().typeOf(value))}; };
    value = builder.branch(builder.compute(Op::Lt, {builder.integer(0), space.length}), fromLeads, nothing)[0];
  }
  return values;
}

void Context::refuse(const char* reason) const { throw Obstacle(builder.module().origin, reason); }

}  // namespace pipec::split
