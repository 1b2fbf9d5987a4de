#include "runtime/Interpreter.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "runtime/Error.h"
#include "runtime/Excerpt.h"
#include "runtime/Overloaded.h"
#include "runtime/PlanVerifier.h"

namespace pipec::rt {
namespace {

int64_t floorDivide(int64_t a, int64_t b) {
  if (b == 0) return 0;
  // Dividing the lowest number by -1 would trap.
  if (b == -1) return static_cast<int64_t>(-static_cast<Word>(a));
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

Word apply(Arithmetic op, Word a, Word b, Word c) {
  auto signedA = static_cast<int64_t>(a);
  auto signedB = static_cast<int64_t>(b);
  switch (op) {
    case Arithmetic::Move: return a;
    case Arithmetic::Add: return a + b;
    case Arithmetic::Sub: return a - b;
    case Arithmetic::Mul: return a * b;
    case Arithmetic::Div: return floorDivide(signedA, signedB);
    case Arithmetic::Mod: return b == 0 ? 0 : a - b * floorDivide(signedA, signedB);
    case Arithmetic::UDiv: return b == 0 ? 0 : a / b;
    case Arithmetic::Min: return std::min(signedA, signedB);
    case Arithmetic::Max: return std::max(signedA, signedB);
    case Arithmetic::And: return a & b;
    case Arithmetic::Or: return a | b;
    case Arithmetic::Xor: return a ^ b;
    case Arithmetic::Eq: return a == b;
    case Arithmetic::Lt: return signedA < signedB;
    case Arithmetic::ULt: return a < b;
    case Arithmetic::Select: break;
  }
  return a != 0 ? b : c;
}

[[noreturn]] void fail(const Site& site, std::span<const Word> values) {
  std::string message = site.message;
  size_t hole = 0;
  for (size_t i = 0; i < site.values.size() && (hole = message.find("{}", hole)) != std::string::npos; ++i) {
    message.replace(hole, 2, formatWord(site.values[i], values[i]));
  }
  throw Error(Error::Kind::Run,
              formatExcerpt(site.file, site.line, site.column, site.width, site.sourceLine, "error", message));
}

const Plan& verified(const Plan& plan) {
  if (std::optional<std::string> fault = findFault(plan)) throw std::logic_error("invalid plan: " + *fault);
  return plan;
}

void checkInput(const Input& input, const std::optional<DeviceValue>& value) {
  if (!value && !input.supplied) throw Error(Error::Kind::Call, "input `" + input.name + "` is missing");
  auto fits = [](const auto& place, const auto& leaf) {
    return std::holds_alternative<Buffer>(place) == std::holds_alternative<DeviceColumn>(leaf);
  };
  if (value && !std::ranges::equal(input.leaves, *value, fits)) {
    throw Error(Error::Kind::Call, "input `" + input.name + "` does not fit its type, `" + toString(input.type) + '`');
  }
}

}  // namespace

Interpreter::Interpreter(const Plan& plan, Device& device, Kernels& kernels, Printer printer)
    : plan_(verified(plan)),
      device_(device),
      kernels_(kernels),
      printer_(std::move(printer)),
      workspace_(device, plan) {
  for (size_t i = 0; i < plan.instructions.size(); ++i) {
    if (const auto* label = std::get_if<Label>(&plan.instructions[i])) labels_[label->id] = i;
  }
  for (const Input& input : plan.inputs) inputLeaves_.push_back(leavesOf(input.type));
}

void Interpreter::start(std::span<const std::optional<DeviceValue>> inputs) {
  running_ = false;
  if (inputs.size() != plan_.inputs.size()) throw Error(Error::Kind::Call, "the number of inputs is wrong");
  for (size_t i = 0; i < inputs.size(); ++i) checkInput(plan_.inputs[i], inputs[i]);

  result_ = {.outputs = std::vector<DeviceValue>(plan_.outputs.size())};
  deliveries_.assign(plan_.outputs.size(), nullptr);
  registers_.assign(plan_.registers, 0);
  frame_.assign(plan_.slots, 0);
  frameIsStale_ = false;
  workspace_.begin();
  for (size_t i = 0; i < inputs.size(); ++i) bind(plan_.inputs[i], inputLeaves_[i], inputs[i]);
  for (next_ = 0; next_ < plan_.instructions.size();) {
    std::visit([&](const auto& op) { execute(op); }, plan_.instructions[next_++]);
  }
  running_ = true;
}

RunResult Interpreter::finish() {
  if (!std::exchange(running_, false)) throw Error(Error::Kind::Call, "there is no run to finish");
  synchronize();
  for (size_t i = 0; i < plan_.outputs.size(); ++i) {
    if (plan_.outputs[i].name.empty()) continue;
    if (!deliveries_[i]) throw std::logic_error("the plan did not deliver `" + plan_.outputs[i].name + '`');
    readSlots(*deliveries_[i], result_.outputs[i]);
  }
  result_.stats.tempBytes = workspace_.peakTemporaryBytes();
  workspace_.end();
  return std::move(result_);
}

void Interpreter::bind(const Input& input, std::span<const Leaf> leaves, const std::optional<DeviceValue>& value) {
  if (input.supplied) registers_[input.supplied->id] = value.has_value();
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (const auto* buffer = std::get_if<Buffer>(&input.leaves[i])) {
      DeviceColumn column = value ? std::get<DeviceColumn>((*value)[i]) : DeviceColumn{};
      workspace_.bindInput(*buffer, std::move(column), bytesOf(leaves[i].scalar));
    } else if (value) {
      registers_[std::get<Register>(input.leaves[i]).id] = static_cast<int64_t>(std::get<Word>((*value)[i]));
    }
  }
}

void Interpreter::execute(const Compute& op) {
  std::array<Word, 3> words{};
  std::ranges::transform(op.operands, words.begin(), [&](const Operand& operand) { return valueOf(operand); });
  registers_[op.result.id] = static_cast<int64_t>(apply(op.op, words[0], words[1], words[2]));
}

void Interpreter::execute(const Launch& op) {
  int64_t blocks = valueOf(op.blocks);
  if (blocks < 1) return;
  arguments_.assign(1, workspace_.frame());
  for (const Argument& argument : op.arguments) arguments_.push_back(wordOf(argument));
  kernels_.launch(op.kernel, blocks, arguments_);
  frameIsStale_ = true;
  ++result_.stats.launches;
}

void Interpreter::execute(const Read& op) {
  synchronize();
  registers_[op.result.id] = static_cast<int64_t>(frame_[op.slot.id]);
}

void Interpreter::execute(const Require& op) {
  if (valueOf(op.condition) != 0) return;
  synchronize();
  std::vector<Word> values;
  for (const Operand& value : op.values) values.push_back(valueOf(value));
  fail(plan_.sites[op.site], values);
}

void Interpreter::execute(const Jump& op) {
  if (valueOf(op.unless) == 0) next_ = labels_[op.target.id];
}

void Interpreter::execute(const Deliver& op) {
  const Output& output = plan_.outputs[op.output];
  DeviceValue value = collect(op);
  if (output.name.empty()) {
    synchronize();
    readSlots(op, value);
    if (printer_) printer_(output.type, value);
    return;
  }
  for (const Place& place : op.leaves) {
    if (const auto* buffer = std::get_if<Buffer>(&place)) workspace_.keepAsOutput(*buffer);
  }
  deliveries_[op.output] = &op;
  result_.outputs[op.output] = std::move(value);
}

int64_t Interpreter::valueOf(const Operand& operand) const {
  const auto* name = std::get_if<Register>(&operand);
  return name ? registers_[name->id] : std::get<int64_t>(operand);
}

Word Interpreter::wordOf(const Argument& argument) const {
  auto ofField = [&](BufferField field) -> Word {
    const Column& column = workspace_.column(field.buffer);
    if (field.kind == BufferField::Kind::Address) return column.address;
    return field.kind == BufferField::Kind::Capacity ? column.count : column.stride;
  };
  return std::visit(Overloaded{ofField, [&](auto operand) -> Word { return valueOf(operand); }}, argument);
}

DeviceValue Interpreter::collect(const Deliver& op) const {
  DeviceValue value;
  value.reserve(op.leaves.size());
  for (const Place& place : op.leaves) {
    std::visit(Overloaded{[&](Buffer buffer) { value.emplace_back(workspace_.column(buffer)); },
                          [&](Slot) { value.emplace_back(Word{0}); },
                          [&](auto operand) { value.emplace_back(static_cast<Word>(valueOf(operand))); }},
               place);
  }
  return value;
}

void Interpreter::readSlots(const Deliver& op, DeviceValue& value) const {
  for (size_t i = 0; i < op.leaves.size(); ++i) {
    if (const auto* slot = std::get_if<Slot>(&op.leaves[i])) value[i] = frame_[slot->id];
  }
}

void Interpreter::synchronize() {
  if (!std::exchange(frameIsStale_, false)) return;
  device_.download(std::as_writable_bytes(std::span(frame_)), workspace_.frame());
  ++result_.stats.hostSyncs;
  Word failure = frame_[kFailureSlot.id];
  if (failure == 0) return;
  if (failure > plan_.sites.size()) throw std::logic_error("a kernel failed at a site that the plan lacks");
  fail(plan_.sites[failure - 1], std::span(frame_).subspan(kFailureSlot.id + 1, kMaxFailureValues));
}

}  // namespace pipec::rt
