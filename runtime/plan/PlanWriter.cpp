#include <algorithm>
#include <concepts>

#include "runtime/plan/PlanSyntax.h"
#include "runtime/plan/PlanText.h"

namespace pipec::rt {
namespace {

/// Keeps the text of a long chain of `else if`s in proportion to its length.
constexpr size_t kDeepestIndent = 16;

std::string numbered(char letter, size_t id) { return letter + std::to_string(id); }

using syntax::quote;

class PlanWriter {
 public:
  PlanWriter(const Plan& plan, std::string_view linePrefix) : plan_(plan), linePrefix_(linePrefix) {}

  std::string write() && {
    line("uses", "registers", plan_.registers, "buffers", plan_.buffers, "slots", plan_.slots);
    for (const Input& input : plan_.inputs) declare(input);
    for (size_t i = 0; i < plan_.outputs.size(); ++i) declare(i, plan_.outputs[i]);
    for (size_t i = 0; i < plan_.sites.size(); ++i) declare(i, plan_.sites[i]);
    for (size_t i = 0; i < plan_.kernels.size(); ++i) declare(i, plan_.kernels[i]);
    for (const auto [result, input] : plan_.updates) line("update", result, "of", input);
    if (plan_.rehearsal) {
      nest(*plan_.rehearsal, "rehearse");
      line("end rehearse");
    }
    write(Plan::kMain);
    return std::move(text_);
  }

 private:
  void declare(const Input& input) {
    line("input", quote(input.name), quote(toExactString(input.type)), input.leaves, input.supplied ? "supplied" : "",
         input.supplied);
  }
  void declare(size_t id, const Output& output) {
    line("output", numbered(syntax::kOutput, id), quote(output.name), quote(toExactString(output.type)));
  }
  void declare(size_t id, const Site& site) {
    line(syntax::kFaults[static_cast<size_t>(site.fault)], numbered(syntax::kSite, id), quote(site.file), site.line,
         site.column, site.width, quote(site.sourceLine), quote(site.message), site.values);
  }
  void declare(size_t id, const Kernel& kernel) {
    line("kernel", numbered(syntax::kKernel, id), quote(kernel.name), "threads", kernel.threads, "shared",
         kernel.sharedBytes, "arguments", kernel.arguments, kernel.mayFail ? "" : "infallible",
         kernel.waitsItself ? "early" : "", kernel.isExtern ? "extern" : "", kernel.lines.empty() ? "" : "from",
         kernel.lines);
  }

  void write(Body body) {
    for (const Instruction& instruction : plan_[body]) std::visit([&](const auto& op) { write(op); }, instruction);
  }
  template <typename... Tokens>
  void nest(Body body, const Tokens&... heading) {
    line(heading...);
    ++depth_;
    write(body);
    --depth_;
  }

  void write(const Compute& op) { line(op.result, "=", syntax::kArithmetic[static_cast<size_t>(op.op)], op.operands); }
  void write(const Allocate& op) { line(op.result, "=", "alloc", op.count, op.itemBytes, op.zeroed ? "zeroed" : ""); }
  void write(const Free& op) { line("free", op.buffer); }
  void write(const Share& op) { line(op.result, "=", "share", op.source); }
  void write(const Detach& op) { line(op.onlyToRead ? "pack" : "detach", op.buffer); }
  void write(const Capacity& op) { line(op.result, "=", "capacity", op.buffer); }
  void write(const Residency& op) { line(op.result, "=", "residency", numbered(syntax::kKernel, op.kernel)); }
  void write(const Launch& op) {
    line("launch", numbered(syntax::kKernel, op.kernel), "blocks", op.blocks, op.block, op.layers, "with",
         op.arguments);
  }
  void write(const Read& op) { line(op.result, "=", op.isOptional ? "peek" : "read", op.slot); }
  void write(const Patience& op) { line(op.result, "=", "patience"); }
  void write(const Require& op) { line("require", op.condition, "else", numbered(syntax::kSite, op.site), op.values); }
  void write(const If& op) {
    nest(op.then, "if", op.condition);
    if (!plan_[op.otherwise].empty()) nest(op.otherwise, "else");
    line("end if");
  }
  void write(const Loop& op) {
    nest(op.body, "do");
    std::string resident = op.resident ? "resident " + numbered(syntax::kKernel, *op.resident) + " with" : "";
    for (const uint32_t kernel : op.copiedKernels) resident += ' ' + numbered(syntax::kKernel, kernel);
    line("while", op.again, resident);
  }
  void write(const Deliver& op) { line("deliver", numbered(syntax::kOutput, op.output), op.leaves); }
  void write(const Destination& op) {
    line(op.result, "=", "destination", numbered(syntax::kOutput, op.output), op.leaf);
  }

  template <typename... Tokens>
  void line(const Tokens&... tokens) {
    text_.append(linePrefix_).append(2 * std::min(depth_, kDeepestIndent), ' ');
    (put(tokens), ...);
    text_.back() = '\n';
  }

  void put(std::string_view token) {
    if (!token.empty()) text_.append(token).push_back(' ');
  }
  void put(std::integral auto number) { put(std::to_string(number)); }
  void put(Scalar type) { put(nameOf(type)); }
  void put(Register name) { put(numbered(syntax::kRegister, name.id)); }
  void put(Buffer name) { put(numbered(syntax::kBuffer, name.id)); }
  void put(Slot name) { put(numbered(syntax::kSlot, name.id)); }
  void put(const Kernel::Line& from) { put(quote(from.file) + ' ' + std::to_string(from.number)); }
  void put(const Launch::Block& block) {
    put("threads"), put(block.threads), put("shared"), put(block.sharedBytes), put("crew"), put(block.crew);
  }
  void put(const Launch::Layers& layers) {
    put("layers"), put(layers.blocksY), put(layers.blocksZ), put(layers.threadsY), put(layers.threadsZ);
  }
  void put(BufferField field) {
    put(numbered(syntax::kBuffer, field.buffer.id)
            .append(".")
            .append(syntax::kFields[static_cast<size_t>(field.kind)]));
  }
  template <typename... Choices>
  void put(const std::variant<Choices...>& token) {
    std::visit([&](auto choice) { put(choice); }, token);
  }
  template <typename Token>
  void put(const std::optional<Token>& token) {
    if (token) put(*token);
  }
  template <typename Token>
  void put(const std::vector<Token>& tokens) {
    for (const Token& token : tokens) put(token);
  }

  const Plan& plan_;
  std::string_view linePrefix_;
  size_t depth_ = 0;
  std::string text_;
};

std::string commentLine(std::string_view keyword, std::string_view value) {
  return std::string(syntax::kComment).append(keyword).append(" ").append(value).append("\n");
}

}  // namespace

std::string toString(const Plan& plan) { return PlanWriter(plan, "").write(); }

std::string embedPlan(const Plan& plan, std::string_view ptx) {
  std::string body = PlanWriter(plan, syntax::kComment).write().append(syntax::kComment).append("end\n\n").append(ptx);
  return commentLine(syntax::kMagic, std::to_string(kPlanFormat)) +
         commentLine("checksum", std::to_string(syntax::checksum(body))) + body;
}

}  // namespace pipec::rt
