#include "compiler/check/notebook/Notebook.h"

#include <deque>

#include "compiler/check/eval/Call.h"
#include "compiler/check/eval/Convert.h"
#include "compiler/check/eval/ErrorLog.h"
#include "compiler/check/eval/Expression.h"
#include "compiler/check/eval/Fillers.h"
#include "compiler/check/eval/Names.h"
#include "compiler/check/eval/Ports.h"
#include "compiler/check/eval/Shapes.h"
#include "compiler/check/eval/Stored.h"
#include "compiler/check/eval/TopLevel.h"
#include "compiler/check/intrinsics/Intrinsics.h"
#include "compiler/check/notebook/Preview.h"
#include "compiler/check/notebook/Results.h"
#include "compiler/ir/Extract.h"

namespace pipec::checker {
namespace {

constexpr Diagnostic<std::string_view> kUnboundInput{
    "unbound-input", "the input `{0}` has no value; give it one first, with `let {0} = ...` or `:load {0} FILE`"};

Type fromRuntime(const rt::Type& type) {
  switch (type.kind) {
    case rt::Type::Kind::Scalar: return type.isTime() ? Type::of(type.time) : Type::of(type.scalar);
    case rt::Type::Kind::Text: return Type::str();
    case rt::Type::Kind::Array:
      return {.kind = Type::Kind::Array, .parts = {fromRuntime(type.parts[0])}, .spelledLength = type.length};
    case rt::Type::Kind::Tuple:
    case rt::Type::Kind::Record: break;
  }
  Type fields{.kind = type.names.empty() ? Type::Kind::Tuple : Type::Kind::Record, .names = type.names};
  for (const rt::Type& part : type.parts) {
    fields.parts.push_back(fromRuntime(part));
    if (part.filler) fields.parts.back().filler = std::make_shared<rt::Filler>(*part.filler);
  }
  return fields;
}

/// Dropping the shadowed names is what frees their memory.
Scope withoutShadowed(const Scope& scope) {
  Scope visible;
  for (const Binding& binding : scope.bindings()) {
    if (scope.find(binding.name) == &binding) visible.bind(binding.name, binding.kind, binding.value) = binding;
  }
  return visible;
}

}  // namespace

bool bindsLastValue(const ast::Expr& statement) {
  return !std::holds_alternative<ast::Block>(statement.node) && !std::holds_alternative<ast::If>(statement.node);
}

class Notebook::Impl {
 public:
  explicit Impl(Options options) : cx_{findIntrinsic, std::move(options), preview} {}

  Entry check(const Source& source) {
    const auto runAll = [&] { forEach(begin(source), [&](const ast::Stmt& stmt) { run(stmt); }); };
    runAll();
    if (namesNewGroups()) {
      const llvm::SaveAndRestore sorting(cx_.keepsGroups, true);
      runAll();
    }
    return finish();
  }

  Entry query(Source source, std::string_view summary) {
    const Value value = valueOf(std::move(source));
    if (!value.isNothing()) {
      const auto blame = cx_.at(std::get<ast::Stmt>(pages_.back().statements.back()).range);
      cx_.builder.emit(addOutput(cx_, "result", settle(cx_, summary.empty() ? value : summarise(value, summary))));
    }
    return finish();
  }

  std::string typeOf(Source source) {
    const Type type = valueOf(std::move(source)).type();
    return toString(isData(type) ? settled(type) : type);
  }

  ResultId declare(const std::string& name, const rt::Type& runtimeType) {
    begin({});
    const ResultId id = addInput(name, runtimeType);
    const Type layout = fromRuntime(runtimeType);
    draft_.bind(loadedNames_.emplace_back(name), Binding::Kind::Constant,
                withFillers(cx_, loadShaped(cx_, layout, inputLeaves(cx_, id, layout)), layout));
    return id;
  }

  std::set<ResultId> commit() {
    scope_ = withoutShadowed(draft_);
    for (const auto& [value, input] : fresh_) cx_.module.add(input, {value});
    std::set<ResultId> needed;
    for (const auto& [value, name] : resultsBehind(cx_.module, scope_)) {
      needed.insert(cx_.module.definedBy<ir::Input>(value)->input);
    }
    return needed;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (const Binding& binding : scope_.bindings()) names.emplace_back(binding.name);
    return names;
  }

 private:
  /// Values and messages point into an entry's text and syntax, so every page lives until the end.
  struct Page {
    Source source;
    std::vector<ParsedStatement> statements;
  };

  /// Those are sorted once and kept. Any others are grouped in the way that suits the entry's own use of them.
  bool namesNewGroups() const {
    return !std::ranges::includes(groupingsBehind(cx_.module, scope_, kLastValue),
                                  groupingsBehind(cx_.module, withoutShadowed(draft_), kLastValue));
  }

  std::span<const ParsedStatement> read(Source source) {
    Page& page = pages_.emplace_back(Page{std::move(source)});
    page.statements = parseWithRecovery(page.source, cx_.textRead);
    return page.statements;
  }

  std::span<const ParsedStatement> begin(Source source) {
    cx_.builder.finish();  // What a failed entry left.
    cx_.module.outputs.clear();
    cx_.textRead = {};
    draft_ = scope_;
    fresh_.clear();
    topLevels_.emplace_back(cx_, source);  // One each, so that an entry imports files as they are now.
    return read(std::move(source));
  }

  Value valueOf(Source source) {
    const std::span statements = begin(std::move(source));
    Value value;
    forEach(statements, [&](const ast::Stmt& stmt) {
      const auto* expr = std::get_if<ast::Expr>(&stmt.node);
      if (!expr || &stmt != std::get_if<ast::Stmt>(&statements.back())) return run(stmt);
      value = evaluate(cx_, draft_, *expr);
    });
    return value;
  }

  void forEach(std::span<const ParsedStatement> statements, const std::function<void(const ast::Stmt&)>& check) {
    const limits::Budget budget = cx_.budget();
    cx_.keyTables.clear();
    ErrorLog log;
    for (const ParsedStatement& statement : statements) log.attempt(cx_, draft_, statement, check);
    log.raise();
  }

  /// In a scope of its own, where the entries cannot have shadowed the library.
  Value summarise(const Value& value, std::string_view summary) {
    const auto& function = std::get<ast::Stmt>(read({"<summary>", std::string(summary), /*library=*/true})[0]);
    Scope scope;
    return call(cx_, evaluate(cx_, scope, std::get<ast::Expr>(function.node)), {value});
  }

  void run(const ast::Stmt& stmt) {
    const auto blame = cx_.at(stmt.range);
    if (const auto* input = std::get_if<ast::Input>(&stmt.node)) return run(*input);
    if (const auto* output = std::get_if<ast::Output>(&stmt.node)) return run(*output);
    if (const auto* expr = std::get_if<ast::Expr>(&stmt.node); expr && bindsLastValue(*expr)) return show(*expr);
    topLevels_.back().run(draft_, stmt);
  }

  void show(const ast::Expr& expr) {
    const Value value = evaluate(cx_, draft_, expr);
    if (value.isNothing()) return;
    print(cx_, value);
    draft_.bind(kLastValue, Binding::Kind::Constant, value);
  }

  void run(const ast::Input& input) {
    const Type spelled = resolveType(cx_, draft_, input.type, Lengths::OnlySpelled);
    const Type type = withoutLengths(spelled);
    const Binding* given = draft_.find(input.name.text);
    requireIntact(given);
    if (!given && !input.fallback) cx_.fail(kUnboundInput, input.name.text);
    const Value value = given ? coerce(cx_, given->value, type) : evaluateAs(cx_, draft_, *input.fallback, type);
    bindLengths(cx_, draft_, value, spelled);
    draft_.bind(input.name.text, Binding::Kind::Constant,
                withFillers(cx_, coerce(cx_, value, resolveType(cx_, draft_, input.type)), type));
  }

  void run(const ast::Output& output) {
    const Value value = output.type ? evaluateAs(cx_, draft_, output.value, resolveType(cx_, draft_, *output.type))
                                    : evaluate(cx_, draft_, output.value);
    cx_.builder.emit(addOutput(cx_, output.name.text, preview(cx_, value)));
    draft_.bind(output.name.text, Binding::Kind::Constant, value);
  }

  Entry finish() {
    draft_ = withoutShadowed(draft_);
    for (const Binding& binding : draft_.bindings()) {
      if (!isData(binding.value.type()) || !isChosenByPasses(cx_.module, binding.value)) continue;
      const Value closed = settle(cx_, binding.value);
      draft_.assign(draft_.slotOf(binding), load(cx_, closed.type(), store(cx_, closed, shapeOf(cx_, closed))));
    }
    std::vector<ResultId> results;
    for (const auto& [value, name] : resultsBehind(cx_.module, draft_)) {
      if (!cx_.module.definedBy<ir::Input>(value)) results.push_back(keep(value, std::string(name)));
    }
    auto [module, inputs] = ir::extract(cx_.module, cx_.builder.finish());
    return {std::move(module), std::move(inputs), std::move(results)};
  }

  /// Makes it an output of this entry, and prepares the input that will stand for it.
  ResultId keep(ir::Value value, const std::string& name) {
    const ir::Type leaf = cx_.module.typeOf(value);
    const rt::Type type = toRuntime(leaf.stored ? Type::arrayOf(Type::of(leaf.scalar)) : Type::of(leaf.scalar));
    const auto output = static_cast<uint32_t>(cx_.module.outputs.size());
    cx_.module.outputs.push_back({name, type});
    cx_.builder.emit(ir::Output{output, leaf.stored ? ir::Values{cx_.builder.integer(0), value} : ir::Values{value}});

    const ResultId id = addInput(name, type);
    ir::Input input{id, leaf.stored ? 1U : 0U, leaf};
    const ir::Bounds bounds = cx_.module.boundsOf(value);
    if (leaf == ir::Type{Scalar::I64} && bounds.isNatural()) input.longest = bounds.most;
    fresh_.emplace_back(value, input);
    return id;
  }

  ResultId addInput(const std::string& name, const rt::Type& type) {
    cx_.module.inputs.push_back({name, type});
    return static_cast<ResultId>(cx_.module.inputs.size() - 1);
  }

  Context cx_;
  std::deque<Page> pages_;
  std::deque<TopLevel> topLevels_;
  std::deque<std::string> loadedNames_;
  Scope scope_;
  Scope draft_;                                         ///< As the latest entry would leave it.
  std::vector<std::pair<ir::Value, ir::Input>> fresh_;  ///< What the latest entry stores.
};

Notebook::Notebook(Options options) : impl_(std::make_unique<Impl>(std::move(options))) {}
Notebook::~Notebook() = default;

Entry Notebook::check(const Source& source) { return impl_->check(source); }
Entry Notebook::query(Source source, std::string_view summary) { return impl_->query(std::move(source), summary); }
ResultId Notebook::declare(const std::string& name, const rt::Type& type) { return impl_->declare(name, type); }
std::set<ResultId> Notebook::commit() { return impl_->commit(); }
std::string Notebook::typeOf(Source source) { return impl_->typeOf(std::move(source)); }
std::vector<std::string> Notebook::names() const { return impl_->names(); }

}  // namespace pipec::checker
