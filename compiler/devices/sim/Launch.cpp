#include "compiler/devices/sim/Launch.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "compiler/devices/sim/Traps.h"
#include "runtime/host/ThreadPool.h"

namespace pipec::host::sim {
namespace {

constexpr std::chrono::milliseconds kTimeOnOneThread{50};
constexpr uint64_t kPausesPerReport = 4096;
/// By then the awaited block is probably another worker's, which may need this processor.
constexpr uint64_t kPausesPerYield = 32;

uint64_t randomCoprime(uint32_t modulus, Random& random) {
  uint64_t candidate = random.below(modulus);
  while (std::gcd(candidate, modulus) != 1) ++candidate;
  return candidate;
}

}  // namespace

Launch::Launch(const Invocation& invocation, uint32_t blocks, uint64_t seed)
    : invocation_(invocation),
      blocks_(blocks),
      random_(seed),
      firstBlock_(random_.below(blocks)),
      blockStep_(randomCoprime(blocks, random_)) {}

void Launch::run(std::span<Block> slots) {
  Worker alone{.id = 0, .random = Random(random_.next())};
  for (Block& slot : slots) {
    if (startNextBlock(slot)) alone.resident.push_back(&slot);
  }
  watchdog_.watch(1);
  work(alone, Clock::now() + kTimeOnOneThread);
  if (!alone.resident.empty() && !isAbandoned()) spread(alone.resident);
}

bool Launch::isAbandoned() const { return failed_ || (invocation_.frame != 0 && isInterrupted(invocation_.frame)); }

bool Launch::startNextBlock(Block& slot) {
  uint64_t rank = started_++;
  if (rank >= blocks_) return false;
  slot.start(invocation_, static_cast<uint32_t>((firstBlock_ + rank * blockStep_) % blocks_), blocks_);
  return true;
}

void Launch::spread(std::span<Block* const> resident) {
  // Workers wait for each other's blocks, so there must be a thread for each.
  ThreadPool& pool = ThreadPool::shared();
  size_t count = std::min<size_t>(pool.threads(), resident.size());
  std::vector<Worker> workers;
  for (size_t id = 0; id < count; ++id) workers.push_back({.id = id, .random = Random(random_.next())});
  for (size_t i = 0; i < resident.size(); ++i) workers[i % count].resident.push_back(resident[i]);

  watchdog_.watch(count);
  pool.forEach(static_cast<int64_t>(count), [&](int64_t id) {
    Worker& worker = workers[id];
    try {
      work(worker, Clock::time_point::max());
      watchdog_.forget(worker.id);
    } catch (...) {
      worker.failure = std::current_exception();
      failed_ = true;
    }
  });
  for (const Worker& worker : workers) {
    if (worker.failure) std::rethrow_exception(worker.failure);
  }
}

void Launch::work(Worker& worker, Clock::time_point deadline) {
  runCatchingTraps([&] {
    while (!worker.resident.empty() && !isAbandoned() && Clock::now() < deadline) takeTurn(worker);
  });
}

void Launch::takeTurn(Worker& worker) {
  Block* block = worker.resident[worker.random.below(static_cast<uint32_t>(worker.resident.size()))];
  Block::State state = block->run(worker.random);
  if (state == Block::State::Paused) return notePause(worker);
  worker.pausesInARow = 0;
  if (state == Block::State::Finished && !startNextBlock(*block)) std::erase(worker.resident, block);
}

void Launch::notePause(Worker& worker) {
  if (++worker.pausesInARow % kPausesPerYield == 0) std::this_thread::yield();
  if (++worker.pauses % kPausesPerReport != 0) return;
  bool stalled = true;
  for (Block* block : worker.resident) stalled &= block->takeStalled();
  watchdog_.report(worker.id, stalled);
}

}  // namespace pipec::host::sim
