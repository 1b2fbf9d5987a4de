#include "compiler/ir/text/Notation.h"

#include <span>
#include <utility>

#include "compiler/ir/Bounds.h"

namespace pipec::ir {

constexpr std::string_view kAlgebras[] = {" sequential", " associative", " commutative", " exact"};
constexpr std::string_view kSumFields[] = {" head", " single", " double", " excess"};
constexpr std::string_view kOrders[] = {" by", " with"};

class Notation::Speller {
 public:
  Speller(Notation& text, bool isUsualCombine) : text_(text), isUsualCombine_(isUsualCombine) {}

  void operator()(Input& n) {
    text_.input(n.input);
    say(".", n.leaf);
    if (text_.has(" length", n.longest == kMostStoredItems)) {
      n.longest = kMostStoredItems;
    } else if (int64_t* longest = optional(" up to ", n.longest)) {
      say(*longest);
    }
  }
  void operator()(Supplied& n) { text_.input(n.input); }
  void operator()(Output& n) {
    text_.output(n.output);
    say(" = ", n.leaves);
  }
  void operator()(Compute& n) { say(" ", n.operands); }
  void operator()(Lookup& n) { say(" table ", n.table, "[", n.index, "]"); }
  void operator()(Check& n) {
    say(" ", n.condition, " (", n.values, ") at ");
    text_.site(n.site);
  }
  void operator()(If& n) {
    n.isScripts = text_.has(".spelt", n.isScripts);
    say(" ", n.condition, n.then, " else", n.otherwise);
  }
  void operator()(Loop& n) {
    n.bounded = text_.has(".bounded", n.bounded);
    say(" from (", n.initial, ")", n.body);
  }
  void operator()(Map& n) {
    n.once = text_.has(".once", n.once);
    say(" ", n.length, n.body);
  }
  void operator()(At& n) { say(" ", n.view, "[", n.index, "]"); }
  void operator()(Flatten& n) { say(" ", n.rows, " rows of ", n.lengths, " (", n.columns, ")"); }
  void operator()(Load& n) {
    n.once = text_.has(".once", n.once);
    say(" ", n.buffer, "[", n.index, "]");
  }
  void operator()(Pass& n) {
    say(" ", n.length);
    if (Pass::Sharing* sharing = optional(" shared from ", n.sharing)) say(sharing->start);
    if (Pass::Team* team = optional(" in teams for ", n.team)) say(team->width, " with ", team->bytes, " bytes");
    if (text_.has(" until ", bool(n.enough))) say(n.enough);
    say(n.body);
  }
  void operator()(Combine& n) {
    if (!isUsualCombine_) oneOf(kAlgebras, n.algebra, "an algebra or an operation");
    say(" ", n.items);
    text_.guard(n.guard);
    for (size_t i = 0; text_.has(i == 0 ? " sums" : ",", i < n.sums.size()); ++i) {
      oneOf(kSumFields, i < n.sums.size() ? n.sums[i] : n.sums.emplace_back(), "a field of a sum");
    }
    if (!isUsualCombine_) say(" from (", n.initial, ")", n.op);
  }
  void operator()(Store& n) {
    n.pinned = text_.has(".pinned", n.pinned);
    if (!text_.has(" new", !n.into)) say(" ", n.into);
    say("[", n.index);
    if (text_.has(" of ", bool(n.slots))) say(n.slots);
    say("] = ", n.item);
    text_.guard(n.guard);
  }
  void operator()(Accumulate& n) {
    oneOf(kAlgebras, n.algebra, "an algebra");
    say(" (", n.into, ")[", n.index, " of ", n.slots, "], ", n.items);
    text_.guard(n.guard);
    say(" from (", n.identity, ")", n.op);
  }
  void operator()(Sort& n) {
    say(" ", n.length);
    if (Sort::Rows* rows = optional(" in ", n.rows)) {
      say(rows->count, " rows up to ", rows->longest, " from", rows->start, " of", rows->item);
    } else {
      say(" of ", n.columns);
    }
    if (Sort::Rest* rest = optional(" merging from ", n.rest)) say(rest->start, " on ", rest->columns);
    oneOf(kOrders, n.by, "`by` or `with`");
    say(n.order);
    if (uint32_t* site = optional(" failing at ", n.site)) text_.site(*site);
  }
  void operator()(Claim& n) {
    n.places = text_.has(".placing", n.places);
    n.persists = text_.has(".persisting", n.persists);
    say(" ", n.length, " in ", n.slots, " within ", n.reach, n.entry);
    if (Claim::Same* same = optional(" same above ", n.same)) say(same->ownBits, " bits", same->test);
  }
  void operator()(Prefer& n) { say(" ", n.condition); }
  void operator()(OnGpu& /*n*/) {}
  void operator()(Call& n) { say(n.callee, " (", n.arguments, ") -> ", n.results); }
  void operator()(Launch& n) {
    n.fills = text_.has(".filling", n.fills);
    say(n.callee, " grid (", n.grid, ") block (", n.block, ") shared ", n.shared, " (", n.arguments, ") -> ",
        n.results);
  }
  void operator()(GroupBy& n) {
    say(" (", n.array, ") keys", n.keys, " sorted", n.sorted);
    if (Region* hashed = optional(" hashed", n.hashed)) say(*hashed);
    if (!text_.has(" chunked", bool(n.chunked))) return;
    GroupBy::Chunked& chunked = filled(n.chunked);
    say(" merge", chunked.merge, " keys", chunked.keys, " items", chunked.items);
  }
  void operator()(Slice& n) { say(" (", n.array, ") count", n.count, " index", n.index); }
  void operator()(Summary& n) {
    n.isLeading = text_.has(" leading", n.isLeading);
    say(" (", n.array, ")", n.compute, " merge", n.merge, filled(n.carrier));
  }
  void operator()(Carry& n) { say(" (", n.array, ")", n.step, filled(n.carrier)); }
  void operator()(DebugTest& n) { say(n.code); }

 private:
  template <class... Fields>
  void say(Fields&&... fields) {
    (field(fields), ...);
  }

  void field(auto& part) { text_.spell(part); }
  void field(Carrier& carrier) { say(" carried as ", carrier.type, " = store", carrier.store, " load", carrier.load); }
  void field(std::vector<Scalar>& scalars) {
    rt::Type tuple{.kind = rt::Type::Kind::Tuple};
    for (const Scalar scalar : scalars) tuple.parts.push_back({.scalar = scalar});
    if (tuple.parts.size() == 1) tuple = rt::Type(tuple.parts.front());
    say(tuple);
    scalars.clear();
    for (const rt::Leaf leaf : rt::leavesOf(tuple)) scalars.push_back(leaf.scalar);
  }
  template <std::integral Number>
  void field(Number& number) {
    auto wide = static_cast<uint64_t>(number);
    text_.spell(wide);
    if (!std::in_range<Number>(wide)) text_.lacks("a smaller number");
    number = static_cast<Number>(wide);
  }

  /// The part, if it is there after its text.
  template <class T>
  T* optional(std::string_view text, std::optional<T>& part) {
    if (!text_.has(text, part.has_value())) return nullptr;
    return part ? &*part : &part.emplace();
  }

  template <class T>
  static T& filled(Boxed<T>& part) {
    if (!part) part = Boxed<T>(T{});
    return *part;
  }

  template <class Enum>
  void oneOf(std::span<const std::string_view> names, Enum& choice, std::string_view what) {
    size_t found = 0;
    while (found < names.size() && !text_.has(names[found], found == static_cast<size_t>(choice))) ++found;
    if (found == names.size()) text_.lacks(what);
    choice = static_cast<Enum>(found);
  }

  Notation& text_;
  bool isUsualCombine_;
};

void Notation::spell(Node& node, bool isUsualCombine) { std::visit(Speller(*this, isUsualCombine), node); }

}  // namespace pipec::ir
