// Times Pipe and a peer for each line of JSON that tools/bench/run sends, and answers with one. Its first line names
// the GPU.
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tools/bench/Measure.h"
#include "tools/bench/peers/Peers.h"

namespace pipec::bench {
namespace {

using nlohmann::json;

void prepare(const std::string& peer, Trial& trial) {
  // clang-format off
#define PEER(name) {#name, peers::name}
  static const std::map<std::string, void (*)(Trial&)> kPeers{
      PEER(boundingBox), PEER(fiveStatistics), PEER(filterSquareSum), PEER(drawdown), PEER(filterScan),
      PEER(filterSort), PEER(sumByIndex), PEER(sumByGroup), PEER(median), PEER(map), PEER(sum), PEER(argmax),
      PEER(scan), PEER(filterHalf), PEER(partition), PEER(unique), PEER(uniqueByKey), PEER(reduceByKey),
      PEER(scanByKey), PEER(sort), PEER(sortPairs), PEER(sortSmallKeys), PEER(sortWith), PEER(merge), PEER(histogram),
      PEER(top100), PEER(sumEvenRows), PEER(sumHarmonicRows), PEER(sumJitteredRows), PEER(sortRows),
      PEER(softmaxOfRows), PEER(cumsumOfRows)};
#undef PEER
  // clang-format on
  kPeers.at(peer)(trial);
}

Item itemNamed(const std::string& name) {
  using enum Item;
  static const std::map<std::string, Item> kItems{{"u8", U8},   {"u16", U16}, {"u32", U32},      {"u64", U64},
                                                  {"f32", F32}, {"f64", F64}, {"record", Record}};
  return kItems.at(name);
}

std::string read(const std::string& path) {
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  return (std::ostringstream() << file.rdbuf()).str();
}

void say(const json& line) { std::cout << line.dump(-1, ' ', false, json::error_handler_t::replace) << std::endl; }

class Server {
 public:
  Server() {
    check(cudaSetDevice(0));
    say({{"gpu", gpu_.name()}, {"arch", gpu_.arch()}, {"cccl", peers::version()}});
  }

  json answer(const json& request) {
    const std::string ptx = request["ptx"];
    if (!modules_.contains(ptx)) modules_.try_emplace(ptx, gpu_, device_, read(ptx), read(request["code"]));
    const Trial& trial = trialFor(request["trial"]);
    const Measurement pipe = measure(modules_.at(ptx), trial);
    json reply{{"fault", pipe.fault},
               {"peer_ms", trial.peerMs},
               {"fused_ms", trial.fusedMs},
               {"pipe_ms", pipe.milliseconds},
               {"launches", pipe.stats.launches},
               {"bytes", trial.leastBytes()},
               {"input_bytes", trial.inputBytes()},
               {"temp_bytes", pipe.stats.tempBytes},
               {"peer_temp_bytes", trial.peerTempBytes}};
    if (!trial.peer.empty()) reply["peer"] = trial.peer;
    return reply;
  }

 private:
  /// Rows that differ only in their tuning share the inputs and the peer's time.
  const Trial& trialFor(const json& wanted) {
    if (wanted == prepared_) return *trial_;
    prepared_.clear();
    trial_.emplace(Setup{itemNamed(wanted["item"]), wanted["items"], wanted["parameter"], wanted["misaligned"],
                         wanted["runs"], reinterpret_cast<cudaStream_t>(device_->stream())});
    prepare(wanted["peer"], *trial_);
    prepared_ = wanted;
    return *trial_;
  }

  rt::Gpu gpu_{0};
  std::shared_ptr<rt::cuda::CudaGpu> device_ = gpu_.openDevice();
  std::map<std::string, Module> modules_;
  std::optional<Trial> trial_;
  json prepared_;
};

[[noreturn]] void serve() {
  Server server;
  for (std::string line; std::getline(std::cin, line); alarm(0)) {
    const json request = json::parse(line);
    alarm(request["timeout"]);
    try {
      say(server.answer(request));
    } catch (const std::exception& error) {
      // Only a broken context needs a new process.
      if (cudaDeviceSynchronize() != cudaSuccess) throw;
      cudaGetLastError();
      say({{"fault", error.what()}});
    }
  }
  // Unloading everything would only take time.
  _exit(0);
}

}  // namespace
}  // namespace pipec::bench

int main() try { pipec::bench::serve(); } catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
