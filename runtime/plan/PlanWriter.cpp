#include <algorithm>
#include <concepts>

#include "runtime/plan/PlanSyntax.h"
#include "runtime/plan/PlanText.h"

namespace pipec::rt {
namespace {

std::string numbered(char letter, size_t id) { return letter + std::to_string(id); }

std::string quote(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string quoted = "\"";
  for (unsigned char byte : text) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      quoted += static_cast<char>(byte);
    } else {
      quoted += {'\\', kHexDigits[byte / 16], kHexDigits[byte % 16]};
    }
  }
  return quoted + '"';
}

class PlanWriter {
 public:
  explicit PlanWriter(std::string_view linePrefix) : linePrefix_(linePrefix) {}

  std::string write(const Plan& plan) && {
    line("uses", "registers", plan.registers, "buffers", plan.buffers, "slots", plan.slots);
    if (plan.frameIsReusable) line("note", syntax::kReusableFrame);
    for (const Input& input : plan.inputs) declare(input);
    for (size_t i = 0; i < plan.outputs.size(); ++i) declare(i, plan.outputs[i]);
    for (size_t i = 0; i < plan.sites.size(); ++i) declare(i, plan.sites[i]);
    for (size_t i = 0; i < plan.kernels.size(); ++i) declare(i, plan.kernels[i]);
    for (const Instruction& instruction : plan.instructions) {
      std::visit([&](const auto& op) { write(op); }, instruction);
    }
    return std::move(text_);
  }

 private:
  void declare(const Input& input) {
    line("input", quote(input.name), quote(toString(input.type)), input.leaves, input.supplied ? "supplied" : "",
         input.supplied);
  }
  void declare(size_t id, const Output& output) {
    line("output", numbered(syntax::kOutput, id), quote(output.name), quote(toString(output.type)));
  }
  void declare(size_t id, const Site& site) {
    const auto more = site.values.begin() + std::min<ptrdiff_t>(std::ssize(site.values), kMaxFailureValues);
    line("site", numbered(syntax::kSite, id), quote(site.file), site.line, site.column, site.width,
         quote(site.sourceLine), quote(site.message), std::vector(site.values.begin(), more));
    if (more != site.values.end()) line("note", syntax::kMoreValues, std::vector(more, site.values.end()));
  }
  void declare(size_t id, const Kernel& kernel) {
    line("kernel", numbered(syntax::kKernel, id), quote(kernel.name), "threads", kernel.threads, "shared",
         kernel.sharedBytes, "arguments", kernel.arguments);
  }

  void write(const Compute& op) { line(op.result, "=", syntax::kArithmetic[static_cast<size_t>(op.op)], op.operands); }
  void write(const Allocate& op) { line(op.result, "=", "alloc", op.count, op.itemBytes, op.zeroed ? "zeroed" : ""); }
  void write(const Free& op) { line("free", op.buffer); }
  void write(const Share& op) { line(op.result, "=", "share", op.source); }
  void write(const Detach& op) { line("detach", op.buffer); }
  void write(const Capacity& op) { line(op.result, "=", "capacity", op.buffer); }
  void write(const Residency& op) { line(op.result, "=", "residency", numbered(syntax::kKernel, op.kernel)); }
  void write(const Launch& op) {
    line("launch", numbered(syntax::kKernel, op.kernel), "blocks", op.blocks, "with", op.arguments);
  }
  void write(const Read& op) { line(op.result, "=", "read", op.slot); }
  void write(const Require& op) { line("require", op.condition, "else", numbered(syntax::kSite, op.site), op.values); }
  void write(const Label& op) { line("label", op); }
  void write(const Jump& op) { line("jump", op.target, "unless", op.unless); }
  void write(const Deliver& op) { line("deliver", numbered(syntax::kOutput, op.output), op.leaves); }

  template <typename... Tokens>
  void line(const Tokens&... tokens) {
    text_ += linePrefix_;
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
  void put(Label name) { put(numbered(syntax::kLabel, name.id)); }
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

  std::string_view linePrefix_;
  std::string text_;
};

std::string commentLine(std::string_view keyword, std::string_view value) {
  return std::string(syntax::kComment).append(keyword).append(" ").append(value).append("\n");
}

}  // namespace

std::string toString(const Plan& plan) { return PlanWriter("").write(plan); }

std::string embedPlan(const Plan& plan, std::string_view ptx) {
  std::string body = PlanWriter(syntax::kComment).write(plan).append(syntax::kComment).append("end\n\n").append(ptx);
  return commentLine(syntax::kMagic, std::to_string(kPlanFormat)) +
         commentLine("checksum", std::to_string(syntax::checksum(body))) + body;
}

}  // namespace pipec::rt
