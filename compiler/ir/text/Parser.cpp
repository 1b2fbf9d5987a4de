#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/SaveAndRestore.h>

#include <map>
#include <stdexcept>
#include <utility>

#include "compiler/ir/Monoid.h"
#include "compiler/ir/Sums.h"
#include "compiler/ir/Typing.h"
#include "compiler/ir/text/Notation.h"
#include "compiler/ir/text/Text.h"
#include "compiler/limits/Limits.h"
#include "compiler/syntax/Diagnostic.h"
#include "runtime/plan/Plan.h"

namespace pipec::ir {
namespace {

using llvm::StringRef;

bool isInWord(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || !llvm::isASCII(c); }

/// Nothing if the type has no such value.
std::optional<Word> wordOf(Scalar type, StringRef digits) {
  if (type == Scalar::Bool)
    return digits == "true" || digits == "false" ? std::optional<Word>(digits == "true") : std::nullopt;
  Word word = 0;
  if (isFloat(type) && !digits.starts_with("0x")) {
    double number = 0;
    return llvm::to_float(digits, number) ? std::optional(encodeFloat(type, number)) : std::nullopt;
  }
  int64_t number = 0;
  if (isSigned(type) ? digits.getAsInteger(10, number) : digits.getAsInteger(isFloat(type) ? 0 : 10, word))
    return std::nullopt;
  word |= static_cast<Word>(number);
  return wrapTo(type, word) == word ? std::optional(word) : std::nullopt;
}

class Parser final : Notation {
 public:
  explicit Parser(const Source& source) : source_(source), rest_(source.text) {}

  Module run() && {
    for (skipLines(); !rest_.empty(); endLine()) {
      if (accept("takes")) {
        declareInput();
      } else if (accept("table")) {
        declareTable();
      } else {
        module_.body.push_back(statement());
      }
    }
    return std::move(module_);
  }

 private:
  /// A result or a parameter as it is written.
  struct Definition {
    StringRef name;  ///< Empty for `_`.
    std::optional<Type> type;
  };

  // Words.

  [[noreturn]] void failAt(StringRef place, std::string message) const {
    const auto begin = static_cast<uint32_t>(place.data() - source_.text.data());
    throw CompileError({&source_, begin, begin + static_cast<uint32_t>(place.size())}, "damaged-ir",
                       std::move(message));
  }
  [[noreturn]] void lacks(std::string_view what) override {
    failAt(next().take_while(isInWord), fmt::format("expected {}", what));
  }

  StringRef next() { return rest_ = rest_.ltrim(" \t\r"); }
  StringRef take(size_t length) { return std::exchange(rest_, rest_.drop_front(length)).take_front(length); }
  StringRef word() { return take(next().take_while(isInWord).size()); }

  bool accept(StringRef text) {
    const StringRef after = next().substr(text.size());
    if (!rest_.starts_with(text) || (isInWord(text.back()) && !after.empty() && isInWord(after[0]))) return false;
    rest_ = after;
    return true;
  }

  bool isAtLineEnd() { return next().empty() || rest_[0] == '\n' || rest_[0] == '#'; }
  void skipLines() {
    while (isAtLineEnd() && !rest_.empty()) rest_ = rest_.substr(std::min(rest_.find('\n'), rest_.size() - 1) + 1);
  }
  void endLine() {
    if (!isAtLineEnd()) lacks("the end of the line");
    skipLines();
  }

  void spell(const char* text) override {
    for (const StringRef piece : llvm::split(text, ' ')) {
      if (!piece.empty() && !accept(piece)) lacks(fmt::format("`{}`", piece.str()));
    }
  }
  bool has(std::string_view text, bool /*isThere*/) override { return accept(StringRef(text).trim()); }
  void spell(uint64_t& number) override {
    if (next().take_while(isInWord).getAsInteger(10, number)) lacks("a number");
    word();
  }

  void spell(ExternPtr& callee) override { callee = std::make_shared<Extern>(Extern{word().str()}); }

  // Types and values.

  void spell(rt::Type& type) override {
    // Inside a record, a field's value for missing ones may hold any of the signs that end a type.
    int depth = 0;
    bool isQuoted = false;
    const auto endsType = [&](char c) {
      isQuoted ^= c == '"';
      if (!isQuoted) depth += (c == '{') - (c == '}');
      return c == '\n' || (depth == 0 && (c == '=' || c == '#'));
    };
    const StringRef text = take(next().take_until(endsType).rtrim().size());
    const std::optional<rt::Type> parsed = rt::parseType(text);
    if (!parsed) failAt(text, "expected a type");
    type = *parsed;
  }

  Scalar scalar() {
    const std::optional<Scalar> found = scalarNamed(next().take_while(isInWord));
    if (!found) lacks("a type");
    word();
    return *found;
  }

  Type type() {
    Type type{.stored = accept("buffer<")};
    while (!type.stored && type.rank < limits::kArrayDepth && accept("[")) ++type.rank;
    type.scalar = scalar();
    for (int i = 0; i < type.rank; ++i) spell("]");
    if (type.stored) spell(">");
    return type.stored ? Type::buffer(type.scalar) : type;
  }

  StringRef digits() {
    return take(next().take_while([](char c) { return isInWord(c) || StringRef("+-.").contains(c); }).size());
  }

  Word entry(Scalar type, StringRef digits) const {
    const std::optional<Word> word = wordOf(type, digits);
    if (!word) failAt(digits, fmt::format("expected a value of type `{}`", pipec::nameOf(type)));
    return *word;
  }

  bool isAtValue() {
    const StringRef name = next().take_while(isInWord);
    return llvm::is_contained({"true", "false", "inf", "nan", "empty"}, name) ||
           (!rest_.empty() && (llvm::isDigit(rest_[0]) || rest_[0] == '-' || rest_[0] == '%'));
  }

  void spell(Value& value) override {
    if (!isAtValue()) lacks("a value");
    if (accept("%")) {
      const StringRef name = word();
      value = values_.lookup(name);
      if (!value) failAt(name, fmt::format("`%{}` is not defined", name.str()));
      return;
    }
    const StringRef text = digits();
    const bool isWhole = text.find_first_not_of("-0123456789") == StringRef::npos;
    const Scalar plain = wordOf(Scalar::Bool, text) ? Scalar::Bool : (isWhole ? Scalar::I64 : Scalar::F64);
    const Type own = accept(":") ? type() : Type{plain};
    if (!own.isScalar() && text != "empty") failAt(text, "the only constant array is `empty`");
    value = own.isScalar() ? module_.constant(own.scalar, entry(own.scalar, text)) : module_.zero(own);
  }

  void spell(Values& values) override {
    for (bool more = isAtValue(); more; more = accept(",")) spell(values.emplace_back());
  }

  void guard(Value& value) override { accept("if") ? spell(value) : void(value = module_.constant(Scalar::Bool, 1)); }

  std::vector<Definition> definitions() {
    std::vector<Definition> all;
    do {
      Definition& definition = all.emplace_back();
      if (!accept("_")) {
        spell("%");
        definition.name = word();
        if (definition.name.empty()) lacks("a name");
      }
      if (accept(":")) definition.type = type();
    } while (accept(","));
    return all;
  }

  Value define(const Definition& definition, Type type, Bounds bounds) {
    const Value value = module_.newValue(type, bounds);
    if (!definition.name.empty() && !values_.try_emplace(definition.name, value).second) {
      failAt(definition.name, fmt::format("`%{}` is defined twice", definition.name.str()));
    }
    return value;
  }

  // The module's lists.

  void declareInput() {
    Module::Port& port = module_.inputs.emplace_back();
    port.hasDefault = accept("?");
    port.isLarge = accept("*");
    port.name = word();
    spell(":");
    spell(port.type);
  }

  void declareTable() {
    if (!accept(std::to_string(module_.tables.size()))) lacks(fmt::format("table {}", module_.tables.size()));
    spell(":");
    LookupTable& table = module_.tables.emplace_back(LookupTable{scalar()});
    spell("=");
    do table.entries.push_back(entry(table.type, digits()));
    while (!isAtLineEnd());
  }

  void input(uint32_t& index) override {
    const StringRef name = word();
    index = std::ranges::find(module_.inputs, name.str(), &Module::Port::name) - module_.inputs.begin();
    if (index == module_.inputs.size()) failAt(name, fmt::format("no `takes` declares the input `{}`", name.str()));
  }

  void output(uint32_t& index) override {
    index = module_.outputs.size();
    Module::Port& port = module_.outputs.emplace_back(Module::Port{accept("_") ? "" : word().str()});
    spell(":");
    spell(port.type);
  }

  void site(uint32_t& index) override {
    uint64_t number = 0, line = 0;
    spell("site");
    spell(number);
    spell("line");
    spell(line);
    index = sites_.try_emplace(number, module_.sites.size()).first->second;
    if (index == module_.sites.size()) module_.sites.push_back({.line = static_cast<uint32_t>(line)});
  }

  // Code.

  void spell(Region& region) override {
    if (depth_ == limits::kDepth) lacks("regions that nest less deeply");
    const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
    if (accept("(")) {
      for (const Definition& param : definitions()) {
        if (!param.type) lacks("a type for each parameter");
        region.params.push_back(
            define(param, *param.type, isOverPositions_ ? kPositionBounds : Bounds::of(*param.type)));
      }
      spell(")");
    }
    const llvm::SaveAndRestore owner(isOverPositions_);
    spell("{");
    for (skipLines(); !accept("}"); endLine()) {
      if (accept("yield")) {
        spell(region.results);
        skipLines();
        return spell("}");
      }
      region.body.push_back(statement());
    }
  }

  const Stmt* statement() {
    const bool hasResults = next().starts_with('%') || rest_.starts_with('_');
    const std::vector<Definition> results = hasResults ? definitions() : std::vector<Definition>();
    if (hasResults) spell("=");
    const StringRef name = word();
    try {
      Node node = read(name, results.empty() ? std::nullopt : results[0].type);
      const std::vector<Type> types = resultTypes(module_, node);
      if (types.size() != results.size()) failAt(name, fmt::format("this has {} results", types.size()));
      Values values;
      for (const auto [i, result, type] : llvm::enumerate(results, types)) {
        if (result.type.value_or(type) != type) failAt(name, fmt::format("result {} is `{}`", i + 1, toString(type)));
        values.push_back(define(result, type, resultBounds(module_, node, i, type)));
      }
      return module_.add(std::move(node), std::move(values));
    } catch (const std::logic_error& illTyped) {
      failAt(name, illTyped.what());
    }
  }

  /// `type` is that of the first result, if the text gives it.
  Node read(StringRef name, std::optional<Type> type) {
    const bool combines = name == "scan" || name == "reduce";
    const std::optional<Op> op = opNamed(combines ? next().take_while(isInWord) : name);
    std::optional<Node> node = combines ? Combine{} : nodeNamed(name);
    if (combines && op) word();
    if (!combines && op) node = Compute{*op};
    if (!node || name == "compute" || name == "combine") failAt(name, "expected a statement");
    isOverPositions_ = std::holds_alternative<Map>(*node) || std::holds_alternative<Pass>(*node);
    Notation::spell(*node, combines && op);

    if (combines && op) return usual(name, *op, std::get<Combine>(*node));
    auto* compute = std::get_if<Compute>(&*node);
    auto* input = std::get_if<Input>(&*node);
    if ((compute || input) && !type) failAt(name, "this needs a result with a type");
    if (compute) compute->type = type->scalar;
    if (input) input->type = *type;
    return *std::move(node);
  }

  Combine usual(StringRef name, Op op, const Combine& read) {
    const bool isSum = read.sums == sumFieldsFor(Scalar::F32) || read.sums == sumFieldsFor(Scalar::F64);
    if (!read.items.empty() && (read.sums.empty() || isSum)) {
      Builder builder(module_);
      Combine combine = usualCombine(builder, op, read.sums, read.items, read.guard);
      if (usualOperator(module_, combine) == op) return combine;
    }
    failAt(name, fmt::format("`{}` has no identity for these items", infoOf(op).name));
  }

  const Source& source_;
  StringRef rest_;
  Module module_;
  llvm::StringMap<Value> values_;
  std::map<uint64_t, uint32_t> sites_;  ///< By their numbers in the text.
  bool isOverPositions_ = false;        ///< Whether the statement that is being read is a map or a pass.
  size_t depth_ = 0;
};

}  // namespace

Module parseModule(const Source& text) { return Parser(text).run(); }

}  // namespace pipec::ir
