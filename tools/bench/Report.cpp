#include "tools/bench/Report.h"

#include <fmt/format.h>

#include <fstream>

#include "tools/bench/peers/Peers.h"

namespace pipec::bench {
namespace {

constexpr std::string_view kRow = "{:<28} {:>2} {} {}\n";
constexpr std::string_view kFigures = "{:>8} {:>8} {:>5} {:>6} {:>6} {:>6} {:>7} {:>7}";

constexpr double kFusedShareOfInput = 0.01;
constexpr double kSortShareOfPeer = 1.1;
// Below this size, tables whose length is fixed outweigh the input.
constexpr int kLeastSizeForStorage = 28;

std::string json(std::string_view text) {
  std::string quoted = "\"";
  for (unsigned char letter : text) {
    const bool special = letter < ' ' || letter == '"' || letter == '\\';
    quoted += special ? fmt::format("\\u{:04x}", letter) : std::string(1, static_cast<char>(letter));
  }
  return quoted + '"';
}

/// In bytes. Zero is none.
double storageLimit(const Row& row, const Trial& trial) {
  if (row.size < kLeastSizeForStorage) return 0;
  switch (row.what.job->targets.storage) {
    case Storage::Fused: return kFusedShareOfInput * static_cast<double>(trial.inputBytes());
    case Storage::LikePeer: return kSortShareOfPeer * static_cast<double>(trial.peerTempBytes);
    case Storage::Any: break;
  }
  return 0;
}

}  // namespace

void Report::begin(std::string_view gpu) const {
  record(fmt::format(R"("gpu": {}, "cccl": {})", json(gpu), json(peers::version())));
  fmt::print("{}, CCCL {}\n", gpu, peers::version());
  fmt::print(kRow, "job", "2^",
             fmt::format(kFigures, "peer ms", "Pipe ms", "GB/s", "/floor", "ratio", "target", "kernels", "temp MB"),
             "");
}

void Report::add(const Row& row, const Trial& trial, const Measurement& pipe) const {
  const Job& job = *row.what.job;
  const double megabytes = static_cast<double>(trial.leastBytes()) / 1e6;
  const double floorMs = megabytes / options_.bandwidth;
  const double ratio = trial.peerMs / pipe.milliseconds;
  const double target = row.what.target(row.size);
  const double tempLimit = storageLimit(row, trial);
  const auto tempBytes = static_cast<double>(pipe.stats.tempBytes);
  record(fmt::format(R"({}, "fault": {}, "peer": {}, "peer_ms": {}, "fused_ms": {}, "pipe_ms": {}, "floor_ms": {}, )"
                     R"("bytes": {}, "target": {}, "launches": {}, "temp_bytes": {}, "temp_limit": {})",
                     identify(row), json(pipe.fault), json(trial.peer.empty() ? job.peer : trial.peer), trial.peerMs,
                     trial.fusedMs, pipe.milliseconds, floorMs, trial.leastBytes(), target, pipe.stats.launches,
                     tempBytes, tempLimit));

  std::vector<std::string> remarks;
  if (!pipe.fault.empty()) remarks.push_back("WRONG: " + pipe.fault);
  if (ratio < target) remarks.emplace_back("SLOW");
  if (tempLimit > 0 && tempBytes > tempLimit) remarks.push_back(fmt::format("TEMP over {:.1f}", tempLimit / 1e6));
  if (remarks.empty() && options_.missesOnly) return;
  if (remarks.empty()) remarks.emplace_back("ok");
  if (trial.fusedMs > 0) remarks.push_back(fmt::format("fused by hand {:.4f}", trial.fusedMs));
  auto fixed = [](double number, int places) { return fmt::format("{:.{}f}", number, places); };
  print(row,
        fmt::format(kFigures, fixed(trial.peerMs, 4), fixed(pipe.milliseconds, 4),
                    fixed(megabytes / pipe.milliseconds, 0), fixed(pipe.milliseconds / floorMs, 2), fixed(ratio, 2),
                    target > 0 ? fmt::to_string(target) : "", pipe.stats.launches, fixed(tempBytes / 1e6, 1)),
        fmt::to_string(fmt::join(remarks, ", ")));
}

void Report::addFailure(const Row& row, std::string_view reason) const {
  record(fmt::format(R"({}, "fault": {})", identify(row), json(reason)));
  print(row, "FAILED:", reason);
}

void Report::print(const Row& row, std::string_view figures, std::string_view verdict) const {
  std::string name(row.what.job->name);
  if (row.what.variant != Variant::Plain) name += fmt::format(" {}", nameOf(row.what.variant));
  const std::string& tuning = schedule_.programs[row.program].tuning;
  fmt::print(kRow, name, row.size, figures,
             tuning == kDefaultTuning ? std::string(verdict) : fmt::format("{}  {}", verdict, tuning));
}

std::string Report::identify(const Row& row) const {
  return fmt::format(R"("job": {}, "title": {}, "variant": {}, "size": {}, "tuning": {})", json(row.what.job->name),
                     json(row.what.job->title), json(nameOf(row.what.variant)), row.size,
                     json(schedule_.programs[row.program].tuning));
}

void Report::record(std::string_view members) const {
  if (options_.results.empty()) return;
  std::ofstream file(options_.results, std::ios::app);
  if (!(file << '{' << members << "}\n" << std::flush)) throw std::runtime_error("cannot write " + options_.results);
}

}  // namespace pipec::bench
