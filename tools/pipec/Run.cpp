#include <fmt/format.h>
#include <malloc.h>

#include "compiler/driver/run/Job.h"
#include "compiler/driver/run/Stopwatch.h"
#include "tools/pipec/Inputs.h"
#include "tools/pipec/Outputs.h"
#include "tools/pipec/Program.h"
#include "tools/pipec/Subcommands.h"

namespace pipec::cli {
namespace {

std::string formatStats(std::string_view device, const driver::Statistics& statistics, double compileMs) {
  const auto& [launches, hostSyncs, tempBytes, chunks] = statistics.counts;
  return fmt::format(R"({{"device": "{}", "launches": {}, "host_syncs": {}, "temp_bytes": {}, )"
                     R"("compile_ms": {:.3f}, "run_ms": {:.3f}{}}})"
                     "\n",
                     device, launches, hostSyncs, tempBytes, compileMs + statistics.prepareMs, statistics.runMs,
                     chunks > 0 ? fmt::format(R"(, "chunks": {})", chunks) : "");
}

/// By default `malloc` returns a piece of a file to the system as soon as it is used, and faults on the next one.
void keepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace

void run(const Options& options) {
  if (!options.memoryLimit) keepFreedMemory();
  data::ReadAhead files = startReading(options);
  const driver::Stopwatch compiling;
  const auto program = loadProgram(options);
  const std::shared_ptr<rt::Device> device = program->processor().openDevice();
  const double compileMs = compiling.milliseconds();

  Inputs inputs;
  Outputs outputs(program->plan(), options, [&] { requireUnchanged(inputs); });
  inputs = openInputs(program->plan(), options, files);
  try {
    const driver::Statistics statistics =
        driver::run({program, device, inputs, outputs, options.memoryLimit, "--memory-limit"});
    outputs.deliver(formatStats(device->kind(), statistics, compileMs));
  } catch (...) {
    requireUnchanged(inputs);
    throw;
  }
}

}  // namespace pipec::cli
