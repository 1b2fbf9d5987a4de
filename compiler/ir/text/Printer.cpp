#include <fmt/format.h>

#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/ValueSet.h"
#include "compiler/ir/text/Notation.h"
#include "compiler/ir/text/Text.h"
#include "runtime/plan/Plan.h"

namespace pipec::ir {
namespace {

/// A float whose digits would read back as other bits, as a NaN's may, is given by its bits.
std::string digitsOf(Scalar type, Word word) {
  const std::string digits = formatWord(type, word);
  const bool readsBack = !isFloat(type) || encodeFloat(type, std::strtod(digits.c_str(), nullptr)) == word;
  return readsBack ? digits : fmt::format("{:#x}", word);
}

class Printer final : Notation {
 public:
  explicit Printer(const Module& module) : module_(module) {
    walk(module.body, [&](const Stmt& stmt) {
      used_.add(stmt.operands);
      for (const Region* region : stmt.regions) used_.add(region->results);
    });
  }

  std::string run() && {
    for (const Module::Port& port : module_.inputs) {
      text_ += fmt::format("takes {}{}{}: {}\n", port.hasDefault ? "?" : "", port.isLarge ? "*" : "", port.name,
                           rt::toExactString(port.type));
    }
    for (const auto [number, table] : llvm::enumerate(module_.tables)) {
      text_ += fmt::format("table {}: {} =", number, pipec::nameOf(table.type));
      for (const Word entry : table.entries) text_ += " " + digitsOf(table.type, entry);
      text_ += "\n";
    }
    for (const Stmt* stmt : module_.body) statement(*stmt);
    return std::move(text_);
  }

 private:
  void statement(const Stmt& stmt) {
    indent();
    define(stmt.results, /*typesAll=*/stmt.results.size() == 1);
    if (!stmt.results.empty()) text_ += " = ";
    std::optional<Op> usual;
    if (const auto* combine = stmt.as<Combine>()) {
      const States states = statesOf(stmt.results);
      usual = usualOperator(module_, *combine);
      text_ += used_.hasAnyOf(join(states.before, states.after)) ? "scan" : "reduce";
      if (usual) text_ += fmt::format(" {}", infoOf(*usual).name);
    } else {
      text_ += stmt.is<Compute>() ? infoOf(stmt.as<Compute>()->op).name : nameOf(stmt.node);
    }
    Node node = stmt.node;
    Notation::spell(node, usual.has_value());
    text_ += "\n";
  }

  void define(const Values& values, bool typesAll) {
    for (const auto [i, value] : llvm::enumerate(values)) {
      if (i > 0) text_ += ", ";
      const bool isUsed = used_.has(value);
      text_ += isUsed ? fmt::format("%{}", numbers_.emplace(value, numbers_.size()).first->second) : "_";
      if (isUsed || typesAll) text_ += ": " + toString(module_.typeOf(value));
    }
  }

  void indent() { text_.append(2 * depth_, ' '); }

  void spell(const char* text) override { text_ += text; }
  bool has(std::string_view text, bool isThere) override {
    if (isThere) text_ += text;
    return isThere;
  }
  void lacks(std::string_view what) override { throw std::logic_error(fmt::format("a node lacks {}", what)); }
  void spell(uint64_t& number) override { text_ += std::to_string(number); }
  void spell(ExternPtr& callee) override { text_ += " " + callee->name; }
  void spell(rt::Type& type) override { text_ += rt::toExactString(type); }

  /// A constant says its type unless its digits do: `true`, `1`, `1.0`, but `1:i32`.
  void spell(Value& value) override {
    const Type type = module_.typeOf(value);
    if (const auto word = module_.constantOf(value)) {
      const std::string digits = type.isScalar() ? digitsOf(type.scalar, *word) : "empty";
      const bool isPlain = type == Type{Scalar::Bool} || type == Type{Scalar::I64} ||
                           (type == Type{Scalar::F64} && !digits.starts_with("0x"));
      text_ += isPlain ? digits : digits + ":" + toString(type);
    } else {
      const auto found = numbers_.find(value);
      text_ += found == numbers_.end() ? "%undefined" : fmt::format("%{}", found->second);
    }
  }

  void spell(Values& values) override {
    for (size_t i = 0; i < values.size(); ++i) {
      if (i > 0) text_ += ", ";
      spell(values[i]);
    }
  }

  void spell(Region& region) override {
    if (has(" (", !region.params.empty())) {
      define(region.params, /*typesAll=*/true);
      text_ += ")";
    }
    text_ += " {\n";
    ++depth_;
    for (const Stmt* stmt : region.body) statement(*stmt);
    if (!region.results.empty()) {
      indent();
      text_ += "yield ";
      spell(region.results);
      text_ += "\n";
    }
    --depth_;
    indent();
    text_ += "}";
  }

  void input(uint32_t& index) override { text_ += " " + module_.inputs[index].name; }
  void output(uint32_t& index) override {
    const Module::Port& port = module_.outputs[index];
    text_ += fmt::format(" {}: {}", port.name.empty() ? "_" : port.name, rt::toExactString(port.type));
  }
  void site(uint32_t& index) override {
    const rt::Site& site = module_.sites[index];
    text_ += fmt::format("site {} line {}", sites_.emplace(index, sites_.size()).first->second, site.line);
  }
  void guard(Value& value) override {
    if (has(" if ", module_.constantOf(value) != 1)) spell(value);
  }

  const Module& module_;
  ValueSet used_;
  std::unordered_map<Value, size_t> numbers_;
  std::unordered_map<uint32_t, size_t> sites_;  ///< Numbered in order of appearance too.
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace

std::string toString(const Module& module) { return Printer(module).run(); }

}  // namespace pipec::ir
