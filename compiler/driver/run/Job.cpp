#include "compiler/driver/run/Job.h"

#include <fmt/format.h>

#include "compiler/driver/run/NamedCall.h"
#include "compiler/driver/run/Stopwatch.h"
#include "compiler/driver/run/Stream.h"
#include "compiler/driver/run/Whole.h"
#include "compiler/limits/Size.h"

namespace pipec::driver {
namespace {

Statistics runWhole(const Job& job, size_t cap) {
  const auto [program, inputs] = uploadWhole(job.program, job.inputs, *job.device);
  Statistics statistics;
  NamedCall call(job, program, inputs, statistics.counts);
  call.cap() = cap;
  const Stopwatch running;
  const NamedValues results = call.run({});
  statistics.runMs = running.milliseconds();
  call.deliver(results);
  return statistics;
}

Statistics runWithinMemory(const Job& job, const std::function<Statistics()>& whole) {
  const Fit fit(job);
  Statistics streamed;
  const auto tryToStream = [&]() -> std::optional<Obstacle> {
    const Stopwatch compiling;
    std::variant<Split, Obstacle> split = splitToFit(job, fit);
    if (auto* obstacle = std::get_if<Obstacle>(&split)) return std::move(*obstacle);
    const double compileMs = compiling.milliseconds();
    streamed = stream(job, std::get<Split>(split));
    streamed.prepareMs += compileMs;
    return std::nullopt;
  };
  if (!fit.isSure()) {
    const std::optional<Obstacle> obstacle = tryToStream();
    if (obstacle && fit.isHopeless()) fit.refuse(*obstacle);
    return obstacle ? whole() : streamed;
  }
  // A run can still need more than was foreseen, as a `flat_map` may.
  try {
    return whole();
  } catch (const rt::Error& error) {
    if (error.kind() != rt::Error::Kind::Memory || job.outputs.hasPrinted() || tryToStream()) throw;
  } catch (const std::bad_alloc&) {
    if (job.outputs.hasPrinted() || tryToStream()) throw;
  }
  return streamed;
}

}  // namespace

Statistics run(const Job& job) {
  return run(job, [&](size_t cap) { return runWhole(job, cap); });
}

Statistics run(const Job& job, const std::function<Statistics(size_t cap)>& runWhole) {
  try {
    return runWithinMemory(job, [&] { return runWhole(std::max(job.memoryLimit.value_or(SIZE_MAX), kLeastCap)); });
  } catch (const rt::ArrayTooLarge& array) {
    throw rt::Error(rt::Error::Kind::Memory,
                    fmt::format("out of memory: the run needs an array of {}, more than {} allows",
                                formatSize(array.bytes), job.limitName));
  }
}

}  // namespace pipec::driver
