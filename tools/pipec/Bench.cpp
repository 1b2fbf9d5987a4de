#include "tools/pipec/Bench.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/backend/Ptx.h"
#include "runtime/machine/Gpu.h"
#include "runtime/machine/Interpreter.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/Inputs.h"

namespace pipec::cli {
namespace {

constexpr size_t kMostRuns = 21;
constexpr double kEnoughMilliseconds = 1000;

/// One kernel's share of one run.
struct Tally {
  int64_t launches = 0;
  double milliseconds = 0;
  double bytes = 0;
};

const explain::Step& stepOf(const explain::Report& report, uint32_t kernel) {
  return *std::ranges::find_if(report.steps,
                               [&](const explain::Step& s) { return kernel - s.firstKernel < s.kernels; });
}

/// Waits for each launch, to time it alone.
class TimedKernels final : public rt::Kernels {
 public:
  TimedKernels(const Program& program, const explain::Report& report) : program_(program), report_(report) {}

  std::vector<Tally> tallies;

  int64_t residency(uint32_t kernel) override { return program_.kernels->residency(kernel); }

  void launch(uint32_t kernel, int64_t blocks, std::span<const Word> arguments) override {
    const explain::Step& step = stepOf(report_, kernel);
    // A pass takes the frame and then a bound on its length. It may overwrite the length's slot.
    const int64_t positions = step.length ? read(arguments[0], *step.length) : static_cast<int64_t>(arguments[1]);
    Tally& tally = tallies[kernel];
    ++tally.launches;
    tally.milliseconds += program_.device->time([&] { program_.kernels->launch(kernel, blocks, arguments); });
    if (!step.isPass) return;
    for (const std::vector<explain::Traffic>* list : {&step.reads, &step.writes}) {
      for (const explain::Traffic& traffic : *list) {
        const bool everywhere = traffic.per == explain::Traffic::Per::Position;
        const int64_t items = traffic.count ? read(arguments[0], *traffic.count) : everywhere ? positions : 0;
        tally.bytes += static_cast<double>(std::max<int64_t>(items, 0) * traffic.bytes);
      }
    }
  }

 private:
  int64_t read(rt::Address frame, rt::Slot slot) const {
    int64_t word = 0;
    program_.device->download(std::as_writable_bytes(std::span(&word, 1)), frame + (slot.id * sizeof(Word)));
    return word;
  }

  const Program& program_;
  const explain::Report& report_;
};

/// Calls `run`, which gives the time that it took, once to warm up and then for as many times as are worth waiting for.
void repeatedly(const std::function<double(bool counts)>& run) {
  double spent = run(false);
  size_t runs = 0;
  do {
    spent += run(true);
  } while (++runs < kMostRuns && spent < kEnoughMilliseconds);
}

double medianOf(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

using Inputs = std::vector<std::optional<rt::DeviceValue>>;

std::vector<Tally> timeKernels(const Program& program, const explain::Report& report, const Inputs& inputs) {
  TimedKernels timed(program, report);
  rt::Interpreter interpreter(program.plan, *program.device, timed);
  std::vector<std::vector<double>> samples(program.plan.kernels.size());
  repeatedly([&](bool counts) {
    timed.tallies.assign(samples.size(), {});
    interpreter.start(inputs);
    interpreter.finish();
    double total = 0;
    for (size_t kernel = 0; kernel < samples.size(); ++kernel) {
      if (counts) samples[kernel].push_back(timed.tallies[kernel].milliseconds);
      total += timed.tallies[kernel].milliseconds;
    }
    return total;
  });
  for (size_t kernel = 0; kernel < samples.size(); ++kernel)
    timed.tallies[kernel].milliseconds = medianOf(samples[kernel]);
  return timed.tallies;
}

double timeWhole(const Program& program, const Inputs& inputs) {
  rt::Interpreter interpreter(program.plan, *program.device, *program.kernels);
  std::vector<double> samples;
  repeatedly([&](bool counts) {
    const double milliseconds = program.device->time([&] { interpreter.start(inputs); });
    interpreter.finish();
    if (counts) samples.push_back(milliseconds);
    return milliseconds;
  });
  return medianOf(samples);
}

void runOnce(const Options& options) {
  const Program program = loadProgram(options);
  rt::Interpreter interpreter(program.plan, *program.device, *program.kernels);
  interpreter.start(loadInputs(program, options));
  interpreter.finish();
}

}  // namespace

void bench(const Options& given) {
  if (given.script.ends_with(".ptx")) data::refuse("bench needs the script, not a compiled file");
  // Tests and waits have no place in the timings.
  if (given.compile.debug) runOnce(given);
  Options options = given;
  options.compile.debug = false;
  const Program program = loadProgram(options);
  CompileOptions compile = options.compile;
  compile.target = program.device->kind() == "cpu" ? Target::Cpu : Target::Sim;
  if (const auto* gpu = dynamic_cast<const rt::Gpu*>(program.device.get())) {
    compile.target = Target::Gpu;
    compile.arch = backend::supportedArch(gpu->arch());
  }
  const explain::Report costs = report(readScript(options), compile);
  const Inputs inputs = loadInputs(program, options);
  const std::vector<Tally> tallies = timeKernels(program, costs, inputs);

  constexpr std::string_view kRow = "{:>4}  {:<26} {:>8} {:>10} {:>8}  {}\n";
  fmt::print(kRow, "step", "kernel", "launches", "ms", "GB/s", "what");
  for (uint32_t kernel = 0; kernel < tallies.size(); ++kernel) {
    const auto [launches, milliseconds, bytes] = tallies[kernel];
    const explain::Step& step = stepOf(costs, kernel);
    if (launches == 0) continue;
    fmt::print(kRow, &step - costs.steps.data() + 1, program.plan.kernels[kernel].name, launches,
               fmt::format("{:.4f}", milliseconds), bytes > 0 ? fmt::format("{:.1f}", bytes / milliseconds / 1e6) : "-",
               step.title);
  }
  fmt::print("the whole run takes {:.4f} ms on the {}\n", timeWhole(program, inputs), program.device->kind());
}

}  // namespace pipec::cli
