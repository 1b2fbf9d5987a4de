#include "tools/bench/Measure.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/PlanText.h"
#include "tools/bench/Compare.h"

namespace pipec::bench {
namespace {

struct WrongAnswer : std::runtime_error {
  using std::runtime_error::runtime_error;
};

double toDouble(Scalar type, Word word) {
  if (isFloat(type)) return decodeFloat(type, word);
  return isSigned(type) ? static_cast<double>(static_cast<int64_t>(word)) : static_cast<double>(word);
}

class Contender {
 public:
  Contender(rt::Gpu& gpu, Trial& trial, const std::string& ptx)
      : gpu_(gpu),
        trial_(trial),
        plan_(rt::extractPlan(ptx)),
        kernels_(gpu.load(plan_, ptx)),
        interpreter_(plan_, gpu, *kernels_) {
    for (const rt::Input& input : plan_.inputs) {
      auto given = trial.inputs.find(input.name);
      inputs_.emplace_back();
      if (given == trial.inputs.end()) continue;
      inputs_.back() =
          rt::DeviceValue{static_cast<Word>(given->second.count), rt::DeviceColumn{given->second, nullptr}};
    }
  }

  Measurement measure() {
    double milliseconds = trial_.time([&] { interpreter_.start(inputs_); }, [&] { interpreter_.finish(); });
    poison(run());
    rt::RunResult result = run();
    try {
      for (const Answer& answer : trial_.answers) compare(result, answer, "the peer");
      for (int i = 1; i < trial_.identicalRuns; ++i) compareRuns(run(), result);
    } catch (const WrongAnswer& wrong) {
      return {milliseconds, result.stats, wrong.what()};
    }
    return {milliseconds, result.stats, ""};
  }

 private:
  rt::RunResult run() {
    interpreter_.start(inputs_);
    return interpreter_.finish();
  }

  /// The next run gets the same blocks, where a right answer left behind would hide an item that it fails to write.
  void poison(const rt::RunResult& result) {
    for (const rt::DeviceValue& output : result.outputs) {
      for (const auto& leaf : output) {
        const auto* column = std::get_if<rt::DeviceColumn>(&leaf);
        // Only an input has no owner.
        if (!column || !column->owner) continue;
        check(cudaMemsetAsync(reinterpret_cast<void*>(column->address), 0xff, column->count * column->stride,
                              trial_.stream()));
      }
    }
  }

  size_t indexOf(const Answer& answer) const {
    auto output = std::ranges::find(plan_.outputs, answer.output, &rt::Output::name);
    if (output == plan_.outputs.end()) throw WrongAnswer(fmt::format("there is no output `{}`", answer.output));
    return output - plan_.outputs.begin();
  }

  void compare(const rt::RunResult& result, const Answer& answer, std::string_view rival) {
    const rt::DeviceValue& value = result.outputs[indexOf(answer)];
    const rt::Type& type = plan_.outputs[indexOf(answer)].type;
    std::vector<rt::Leaf> leaves = leavesOf(type);
    bool fits = answer.array
                    ? leaves.size() == 2 && leaves[1].column && bytesOf(leaves[1].scalar) == answer.array->stride
                    : leaves.size() == answer.scalars.size() && std::ranges::none_of(leaves, &rt::Leaf::column);
    if (!fits) throw WrongAnswer(fmt::format("`{}` has type `{}`, unlike the peer's", answer.output, toString(type)));
    if (answer.array) return compareArray(leaves[1].scalar, value, answer, rival);
    for (size_t i = 0; i < leaves.size(); ++i) {
      double got = toDouble(leaves[i].scalar, std::get<Word>(value[i]));
      double want = answer.scalars[i];
      if (std::fabs(got - want) <= answer.tolerance * std::fabs(want)) continue;
      throw WrongAnswer(fmt::format("`{}` has {} where {} has {}", answer.output, got, rival, want));
    }
  }

  void compareArray(Scalar type, const rt::DeviceValue& value, const Answer& answer, std::string_view rival) {
    auto length = static_cast<int64_t>(std::get<Word>(value[0]));
    const rt::Column& got = std::get<rt::DeviceColumn>(value[1]);
    const rt::Column& want = *answer.array;
    if (length != want.count || length > got.count) {
      throw WrongAnswer(fmt::format("`{}` has {} items and room for {}, where {} has {}", answer.output, length,
                                    got.count, rival, want.count));
    }
    if (std::optional<int64_t> i = firstDifference(trial_, type, got, want, answer.tolerance)) {
      throw WrongAnswer(fmt::format("`{}[{}]` is {} where {} has {}", answer.output, *i, show(type, got, *i), rival,
                                    show(type, want, *i)));
    }
  }

  void compareRuns(const rt::RunResult& again, const rt::RunResult& first) {
    for (const Answer& answer : trial_.answers) {
      Answer exact{answer.output, {}, std::nullopt, 0};
      const rt::DeviceValue& value = first.outputs[indexOf(answer)];
      std::vector<rt::Leaf> leaves = leavesOf(plan_.outputs[indexOf(answer)].type);
      if (answer.array) {
        exact.array = std::get<rt::DeviceColumn>(value[1]);
        exact.array->count = answer.array->count;
      }
      for (size_t i = 0; i < answer.scalars.size(); ++i)
        exact.scalars.push_back(toDouble(leaves[i].scalar, std::get<Word>(value[i])));
      compare(again, exact, "an earlier run");
    }
  }

  std::string show(Scalar type, const rt::Column& column, int64_t index) {
    Word word = 0;
    gpu_.download({reinterpret_cast<std::byte*>(&word), static_cast<size_t>(bytesOf(type))},
                  column.address + index * column.stride);
    return formatWord(type, word);
  }

  rt::Gpu& gpu_;
  Trial& trial_;
  rt::Plan plan_;
  std::unique_ptr<rt::Kernels> kernels_;
  rt::Interpreter interpreter_;
  std::vector<std::optional<rt::DeviceValue>> inputs_;
};

}  // namespace

Measurement measure(rt::Gpu& gpu, Trial& trial, const std::string& ptx) { return Contender(gpu, trial, ptx).measure(); }

}  // namespace pipec::bench
