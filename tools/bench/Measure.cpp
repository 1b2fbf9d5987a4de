#include "tools/bench/Measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/plan/PlanText.h"
#include "tools/bench/peers/Compare.h"

namespace pipec::bench {
namespace {

struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::byte* pointerTo(const rt::Column& column) { return reinterpret_cast<std::byte*>(column.address); }

Word wordAt(const std::byte* bytes, Scalar type) {
  Word bits = 0;
  std::memcpy(&bits, bytes, bytesOf(type));
  return wrapTo(type, bits);
}

/// A peer's data as a value of a script's type. Its structs have no padding, so each field follows the last.
rt::DeviceValue valueOf(const Data& data, const std::string& name, const rt::Type& type) {
  const std::vector<rt::Leaf> leaves = leavesOf(type);
  const bool isArray = data.array != nullptr;
  const std::span fields = std::span(leaves).subspan(isArray);
  int64_t itemBytes = 0;
  for (const rt::Leaf& field : fields) itemBytes += bytesOf(field.scalar);
  if (itemBytes != data.itemBytes || std::ranges::count(fields, isArray, &rt::Leaf::column) != std::ssize(fields)) {
    throw WrongAnswer(fmt::format("`{}` has type `{}`, unlike the peer's", name, toString(type)));
  }

  rt::DeviceValue value;
  if (isArray) value.emplace_back(static_cast<Word>(data.count));
  const std::byte* at = isArray ? data.array : data.item.data();
  for (const rt::Leaf& field : fields) {
    if (isArray) {
      value.emplace_back(rt::DeviceColumn{{reinterpret_cast<rt::Address>(at), data.count, data.itemBytes}, nullptr});
    } else {
      value.emplace_back(wordAt(at, field.scalar));
    }
    at += bytesOf(field.scalar);
  }
  return value;
}

void reverse(rt::DeviceValue& value) {
  for (auto& leaf : value) {
    if (auto* column = std::get_if<rt::DeviceColumn>(&leaf)) {
      column->address += (column->count - 1) * column->stride;
      column->stride = -column->stride;
    }
  }
}

/// Throws at the first place where one output of Pipe's differs from a rival's.
class Comparison {
 public:
  Comparison(const Trial& trial, const rt::Output& output, std::string_view rival, double tolerance)
      : trial_(trial), output_(output), rival_(rival), tolerance_(tolerance) {}

  void check(const rt::DeviceValue& got, const rt::DeviceValue& want) const {
    const std::vector<rt::Leaf> leaves = leavesOf(output_.type);
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (leaves[i].column) {
        const auto length = static_cast<int64_t>(std::get<Word>(want[0]));
        checkColumn(leaves[i].scalar, std::get<rt::DeviceColumn>(got[i]), std::get<rt::DeviceColumn>(want[i]), length);
      } else {
        const bool isLength = leaves.back().column;
        checkWord(isLength ? "the length of " : "", leaves[i].scalar, std::get<Word>(got[i]), std::get<Word>(want[i]));
      }
    }
  }

 private:
  void checkWord(std::string_view part, Scalar type, Word got, Word want) const {
    if (got == want) return;
    if (isFloat(type) && tolerance_ > 0) {
      const double wanted = decodeFloat(type, want);
      if (std::fabs(decodeFloat(type, got) - wanted) <= tolerance_ * std::fabs(wanted)) return;
    }
    fail(part, type, got, want);
  }

  void checkColumn(Scalar type, const rt::Column& got, const rt::Column& want, int64_t length) const {
    if (got.count < length) throw WrongAnswer(fmt::format("`{}` has no room for its items", output_.name));
    const std::optional<int64_t> i = firstDifference({pointerTo(got), got.stride}, {pointerTo(want), want.stride},
                                                     length, bytesOf(type), isFloat(type) ? tolerance_ : 0);
    if (i) fail(fmt::format("item {} of ", *i), type, fetch(type, got, *i), fetch(type, want, *i));
  }

  Word fetch(Scalar type, const rt::Column& column, int64_t index) const {
    Word bits = 0;
    trial_.copy(&bits, pointerTo(column) + index * column.stride, bytesOf(type));
    return wrapTo(type, bits);
  }

  [[noreturn]] void fail(std::string_view part, Scalar type, Word got, Word want) const {
    throw WrongAnswer(fmt::format("{}`{}` has {} where {} has {}", part, output_.name, formatWord(type, got), rival_,
                                  formatWord(type, want)));
  }

  const Trial& trial_;
  const rt::Output& output_;
  std::string_view rival_;
  double tolerance_;
};

using Outputs = std::vector<rt::DeviceValue>;

class Contender {
 public:
  Contender(const Module& module, const Trial& trial)
      : trial_(trial), plan_(module.program->plan()), call_(module.program, module.device) {
    for (uint32_t i = 0; i < plan_.inputs.size(); ++i) {
      const rt::Input& input = plan_.inputs[i];
      auto given = trial.inputs.find(input.name);
      if (given != trial.inputs.end()) call_.bindings().setValue(i, valueOf(given->second, input.name, input.type));
    }
  }

  Measurement measure() {
    const double milliseconds = medianTime(trial_.stream, trial_.runs, [&] { call_.start(); }, [&] { call_.finish(); });
    poison(run());
    const Outputs result = run();
    const rt::Stats stats = call_.machine().stats();
    try {
      for (const Answer& answer : trial_.answers) compareWithPeer(result, answer);
      for (int i = 1; i < trial_.identicalRuns; ++i) compareRuns(run(), result);
    } catch (const WrongAnswer& wrong) {
      return {milliseconds, stats, wrong.what()};
    }
    return {milliseconds, stats, ""};
  }

 private:
  Outputs run() {
    call_.start();
    call_.finish();
    Outputs outputs(plan_.outputs.size());
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      if (!plan_.outputs[i].name.empty()) outputs[i] = call_.takeValue(i);
    }
    return outputs;
  }

  /// The next run gets the same blocks, where a right answer left behind would hide an item that it fails to write.
  void poison(const Outputs& result) {
    for (const rt::DeviceValue& output : result) {
      for (const auto& leaf : output) {
        const auto* column = std::get_if<rt::DeviceColumn>(&leaf);
        // Only an input has no owner.
        if (!column || !column->owner) continue;
        check(cudaMemsetAsync(pointerTo(*column), 0xff, column->count * column->stride, trial_.stream));
      }
    }
  }

  void compareWithPeer(const Outputs& result, const Answer& answer) const {
    auto output = std::ranges::find(plan_.outputs, answer.output, &rt::Output::name);
    if (output == plan_.outputs.end()) throw WrongAnswer(fmt::format("there is no output `{}`", answer.output));
    rt::DeviceValue want = valueOf(answer.data, output->name, output->type);
    if (answer.backwards) reverse(want);
    Comparison(trial_, *output, "the peer", answer.tolerance).check(result[output - plan_.outputs.begin()], want);
  }

  void compareRuns(const Outputs& again, const Outputs& first) const {
    for (size_t i = 0; i < plan_.outputs.size(); ++i) {
      if (plan_.outputs[i].name.empty()) continue;
      Comparison(trial_, plan_.outputs[i], "an earlier run", 0).check(again[i], first[i]);
    }
  }

  const Trial& trial_;
  const rt::Plan& plan_;
  rt::Call call_;
};

}  // namespace

Module::Module(rt::Gpu& gpu, std::shared_ptr<rt::Device> device, const std::string& ptx, const std::string& code)
    : device(std::move(device)) {
  const rt::Plan plan = rt::extractPlan(ptx);
  program = std::make_shared<rt::Program>(plan, gpu.load(code, plan.kernels));
}

Measurement measure(const Module& module, const Trial& trial) { return Contender(module, trial).measure(); }

}  // namespace pipec::bench
