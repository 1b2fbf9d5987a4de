#include "tools/pipec/Run.h"

#include "tools/pipec/Stopwatch.h"
#include "tools/pipec/stream/Stream.h"

namespace pipec::cli {
namespace {

class Run {
 public:
  Run(const Options& options, const Program& program, data::ReadAhead& files, double compileMs)
      : options_(options),
        program_(program),
        files_(files),
        device_(*program.device, options.memoryLimit.value_or(SIZE_MAX)),
        outputs_(program.plan, options, [this] { requireUnchanged(inputs_); }),
        inputs_(openInputs(program.plan, options, files)),
        compileMs_(compileMs) {}

  void execute() try {
    const stream::Fit fit(program_, inputs_, options_.memoryLimit);
    if (fit.isSure()) {
      runWholeOrStream(fit);
    } else if (const std::optional<stream::Obstacle> obstacle = tryToStream(fit)) {
      if (fit.isHopeless()) fit.refuse(*obstacle);
      runWhole();
    }
    outputs_.deliver(formatStats());
  } catch (...) {
    requireUnchanged(inputs_);
    throw;
  }

 private:
  /// A run can still need more than was foreseen, as a `flat_map` may.
  void runWholeOrStream(const stream::Fit& fit) {
    try {
      runWhole();
    } catch (const rt::Error& error) {
      if (error.kind() != rt::Error::Kind::Memory || outputs_.hasPrinted() || tryToStream(fit)) throw;
    } catch (const std::bad_alloc&) {
      if (outputs_.hasPrinted() || tryToStream(fit)) throw;
    }
  }

  void runWhole() {
    const rt::Plan& plan = program_.plan;
    const auto inputs = uploadInputs(program_, inputs_, files_);
    rt::Interpreter interpreter(plan, device_, *program_.kernels, outputs_.printerFor(*program_.device));
    const Stopwatch running;
    interpreter.start(inputs);
    const rt::RunResult result = interpreter.finish();
    runMs_ = running.milliseconds();
    stats_ = result.stats;
    for (size_t i = 0; i < plan.outputs.size(); ++i) {
      const auto& [name, type] = plan.outputs[i];
      if (!name.empty()) outputs_.set(name, download(*program_.device, type, result.outputs[i]));
    }
  }

  std::optional<stream::Obstacle> tryToStream(const stream::Fit& fit) {
    const Stopwatch compiling;
    auto split = stream::chooseSplit(program_, options_.compile, fit);
    compileMs_ += compiling.milliseconds();
    if (auto* obstacle = std::get_if<stream::Obstacle>(&split)) return std::move(*obstacle);
    files_.stop();
    const stream::Totals totals = stream::run(std::get<stream::Split>(split), device_, inputs_, outputs_);
    compileMs_ += totals.startMs;
    runMs_ = totals.runMs;
    stats_ = totals.stats;
    chunks_ = totals.chunks;
    return std::nullopt;
  }

  std::string formatStats() const {
    return fmt::format(R"({{"device": "{}", "launches": {}, "host_syncs": {}, "temp_bytes": {}, )"
                       R"("compile_ms": {:.3f}, "run_ms": {:.3f}{}}})"
                       "\n",
                       device_.kind(), stats_.launches, stats_.hostSyncs, stats_.tempBytes, compileMs_, runMs_,
                       chunks_ > 0 ? fmt::format(R"(, "chunks": {})", chunks_) : "");
  }

  const Options& options_;
  const Program& program_;
  data::ReadAhead& files_;
  stream::CappedDevice device_;  ///< Before the outputs, which may hold its memory.
  Outputs outputs_;
  std::vector<Input> inputs_;

  double compileMs_;
  double runMs_ = 0;
  rt::Stats stats_;
  int64_t chunks_ = 0;
};

}  // namespace

void run(const Options& options) {
  data::ReadAhead files = startReading(options);
  const Stopwatch compiling;
  const Program program = loadProgram(options);
  Run(options, program, files, compiling.milliseconds()).execute();
}

}  // namespace pipec::cli
