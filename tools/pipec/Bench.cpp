#include <fmt/format.h>

#include <algorithm>

#include "compiler/driver/run/Whole.h"
#include "runtime/api/Call.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/Inputs.h"
#include "tools/pipec/Program.h"
#include "tools/pipec/Subcommands.h"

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

/// A program with its inputs on the device.
struct Subject {
  explicit Subject(const Options& options) : program(loadProgram(options)), device(program->processor().openDevice()) {
    data::ReadAhead files = startReading(options);
    driver::WholeInputs whole = driver::uploadWhole(program, openInputs(program->plan(), options, files), *device);
    program = std::static_pointer_cast<const driver::Program>(whole.program);
    inputs = std::move(whole.values);
  }

  std::unique_ptr<rt::Call> makeCall(const std::shared_ptr<rt::Kernels>& kernels = nullptr) const {
    auto call = std::make_unique<rt::Call>(program, device, kernels);
    const std::vector<rt::Input>& ports = program->plan().inputs;
    for (const auto& [name, value] : inputs)
      call->bindings().setValue(std::ranges::find(ports, name, &rt::Input::name) - ports.begin(), value);
    return call;
  }

  std::shared_ptr<const driver::Program> program;
  std::shared_ptr<rt::Device> device;
  driver::NamedValues inputs;
};

/// Waits for each launch, to time it alone.
class TimedKernels final : public rt::Kernels {
 public:
  TimedKernels(const Subject& subject, const explain::Report& report)
      : device_(*subject.device), kernels_(subject.program->loaded().kernelsOn(device_)), report_(report) {}

  std::vector<Tally> tallies;

  int64_t residency(uint32_t kernel) override { return kernels_->residency(kernel); }

  void launch(uint32_t kernel, rt::Grid grid, std::span<const Word> arguments) override {
    const explain::Step& step = stepOf(report_, kernel);
    // A pass takes the frame and then a bound on its length. It may overwrite the length's slot.
    const int64_t positions = step.length ? read(arguments[0], *step.length) : static_cast<int64_t>(arguments[1]);
    Tally& tally = tallies[kernel];
    ++tally.launches;
    tally.milliseconds += device_.time([&] { kernels_->launch(kernel, grid, arguments); });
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
    device_.download(std::as_writable_bytes(std::span(&word, 1)), frame + (slot.id * sizeof(Word)));
    return word;
  }

  rt::Device& device_;
  std::shared_ptr<rt::Kernels> kernels_;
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

void runOnce(rt::Call& call) {
  call.start();
  call.finish();
}

std::vector<Tally> timeKernels(const Subject& subject, const explain::Report& report) {
  const auto timed = std::make_shared<TimedKernels>(subject, report);
  const std::unique_ptr<rt::Call> call = subject.makeCall(timed);
  call->machine().usesResidents = false;
  std::vector<std::vector<double>> samples(subject.program->plan().kernels.size());
  repeatedly([&](bool counts) {
    timed->tallies.assign(samples.size(), {});
    runOnce(*call);
    double total = 0;
    for (size_t kernel = 0; kernel < samples.size(); ++kernel) {
      if (counts) samples[kernel].push_back(timed->tallies[kernel].milliseconds);
      total += timed->tallies[kernel].milliseconds;
    }
    return total;
  });
  for (size_t kernel = 0; kernel < samples.size(); ++kernel)
    timed->tallies[kernel].milliseconds = medianOf(samples[kernel]);
  return timed->tallies;
}

double timeWhole(const Subject& subject) {
  const std::unique_ptr<rt::Call> call = subject.makeCall();
  std::vector<double> samples;
  repeatedly([&](bool counts) {
    const double milliseconds = subject.device->time([&] { call->start(); });
    call->finish();
    if (counts) samples.push_back(milliseconds);
    return milliseconds;
  });
  return medianOf(samples);
}

}  // namespace

void bench(const Options& given) {
  if (given.script.ends_with(".ptx")) data::refuse("bench needs the script, not a compiled file");
  // Tests and waits have no place in the timings.
  if (given.compile.debug) runOnce(*Subject(given).makeCall());
  Options options = given;
  options.compile.debug = false;
  const Subject subject(options);
  const explain::Report costs = report(subject.program->script().value(), subject.program->options());
  const std::vector<Tally> tallies = timeKernels(subject, costs);

  constexpr std::string_view kRow = "{:>4}  {:<26} {:>8} {:>10} {:>8}  {}\n";
  fmt::print(kRow, "step", "kernel", "launches", "ms", "GB/s", "what");
  for (uint32_t kernel = 0; kernel < tallies.size(); ++kernel) {
    const auto [launches, milliseconds, bytes] = tallies[kernel];
    const explain::Step& step = stepOf(costs, kernel);
    if (launches == 0) continue;
    fmt::print(kRow, &step - costs.steps.data() + 1, subject.program->plan().kernels[kernel].name, launches,
               fmt::format("{:.4f}", milliseconds), bytes > 0 ? fmt::format("{:.1f}", bytes / milliseconds / 1e6) : "-",
               step.title);
  }
  fmt::print("the whole run takes {:.4f} ms on the {}\n", timeWhole(subject), subject.device->kind());
}

}  // namespace pipec::cli
