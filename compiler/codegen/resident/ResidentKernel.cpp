// The block that starts first follows the plan, and hands each launch out as a job. It counts only on blocks that have
// reported to it, so nothing hangs where other work keeps some of them from starting.
#include "compiler/codegen/resident/ResidentKernel.h"

#include "compiler/codegen/gpu/Collectives.h"
#include "compiler/codegen/resident/Follower.h"

namespace pipec::codegen {
namespace {

/// The blocks' own words in global memory, each in a cache line of its own, and then a copy of the job.
constexpr int64_t kReported = 0, kCall = 16, kFinished = 32, kJob = 48;
constexpr int64_t kMostArguments = rt::ResidentWords::kLastPoint - kJob - Job::kArguments - 1;

/// A call has the job's number above the number of its workers.
constexpr int64_t kWorkerBits = 16;
constexpr int64_t kEveryone = (int64_t{1} << kWorkerBits) - 1;

class ResidentKernel {
 public:
  ResidentKernel(GpuEmitter& k, const rt::Plan& plan, const rt::Loop& loop, const Reach& reach, int64_t sharedBytes,
                 int64_t arguments)
      : k_(k),
        plan_(plan),
        reach_(reach),
        jobWords_(Job::kArguments + 1 + arguments),
        // The copied kernels have the start of shared memory.
        job_{(k.sharedArray(Scalar::U8, sharedBytes), k.sharedArray(Scalar::I64, jobWords_))},
        own_(k.sharedArray(Scalar::I64, kOwnWords)),
        board_(k.globalArray(Scalar::I64, argumentOf(k, rt::ResidentArgument::Words))),
        follower_(k, plan, loop, reach, job_, sharedBytes) {}

  void emit() {
    const Value rank = fromFirstThread(k_, Scalar::I64, [&] {
      for (int word = 0; word < kOwnWords; ++word) set(word, k_.i64(0));
      return k_.atomic(ir::Op::Add, board_ + kReported, k_.i64(1));
    });
    const Value leads = rank == 0;
    k_.when(leads, [&] { follower_.begin(); });
    k_.barrier();
    k_.repeat([&] {
      alone([&] { k_.branch(leads, [&] { findJob(); }, [&] { awaitCall(rank); }); });
      const Value workers = get(kWorkers);
      const Value goesOn = (workers != kEveryone);
      k_.when(leads & !goesOn, [&] { follower_.end(); });
      k_.when(workers > 1,
              [&] { k_.branch(leads, [&] { call(workers); }, [&] { copyJob(job_.words, board_ + kJob); }); });
      k_.when(goesOn, [&] {
        k_.loop(rank, job_[Job::kBlocks], workers, [&](Value block) { runBlock(block); });
        k_.when((k_.thread() == 0) & (workers > 1),
                [&] { k_.branch(leads, [&] { awaitWorkers(workers); }, [&] { report(); }); });
      });
      return goesOn;
    });
    k_.when(isAlone(k_), [&] { bringColumnsHome(rank); });
  }

 private:
  /// A block's own words in shared memory.
  enum : uint8_t { kWorkers, kLatestCall, kKnownBlocks, kAwaited, kOwnWords };

  Value get(int word) const { return k_.load(own_ + word); }
  void set(int word, Value value) const { k_.store(own_ + word, value); }

  void alone(const std::function<void()>& work) const {
    k_.when(k_.thread() == 0, work);
    k_.barrier();
  }

  void findJob() {
    k_.when(get(kKnownBlocks) < k_.blocks(), [&] { set(kKnownBlocks, k_.load(board_ + kReported, Access::Shared)); });
    follower_.findJob(get(kKnownBlocks));
    set(kWorkers,
        select(job_[Job::kKernel] == Job::kEnd, k_.i64(kEveryone), min(job_[Job::kBlocks], get(kKnownBlocks))));
  }

  void call(Value workers) const {
    copyJob(board_ + kJob, job_.words);
    k_.when(k_.thread() == 0, [&] {
      set(kLatestCall, ((get(kLatestCall) | kEveryone) + 1) | workers);
      k_.fence();
      k_.store(board_ + kCall, get(kLatestCall), Access::Shared);
    });
  }

  /// A block may miss the calls that are not for it, since nobody waits for it then.
  void awaitCall(Value rank) const {
    pollUntil(k_, [&] {
      const Value latest = k_.load(board_ + kCall, Access::Acquiring);
      const Value isNew = latest != get(kLatestCall);
      set(kLatestCall, latest);
      return isNew & (rank < (latest & kEveryone));
    });
    set(kWorkers, get(kLatestCall) & kEveryone);
  }

  void copyJob(Pointer to, Pointer from) const {
    k_.loop(k_.thread(), jobWords_, k_.threads(), [&](Value word) { k_.store(to + word, k_.load(from + word)); });
    k_.barrier();
  }

  void report() const {
    k_.fence();
    k_.atomic(ir::Op::Add, board_ + kFinished, k_.i64(1));
  }

  void awaitWorkers(Value workers) const {
    set(kAwaited, get(kAwaited) + (workers - 1));
    pollUntil(k_, [&] { return k_.load(board_ + kFinished, Access::Acquiring) == get(kAwaited); });
  }

  void shareOut(Value first, Value end, Value block, Value blocks, const std::function<void(Value)>& visit) const {
    k_.loop(first + (block * k_.threads()) + k_.thread().to(Scalar::I64), end, blocks * k_.threads(), visit);
  }

  void copyBytes(Value to, Value from, Value bytes, Value block, Value blocks) const {
    const auto copy = [&](Scalar item, Value first, Value end) {
      shareOut(first, end, block, blocks,
               [&](Value i) { k_.store(k_.globalArray(item, to) + i, k_.load(k_.globalArray(item, from) + i)); });
    };
    constexpr int64_t kWordBytes = sizeof(Word);
    const Value words = select((to | from) % kWordBytes == 0, bytes / kWordBytes, 0);
    copy(Scalar::I64, k_.i64(0), words);
    copy(Scalar::U8, words * kWordBytes, bytes);
  }

  /// Every block comes to this, even one that starts after the loop's end. A loop that has failed may have left
  /// anything in its buffers.
  void bringColumnsHome(Value rank) const {
    using Words = rt::ResidentWords;
    const Words layout(plan_);
    const Value hasFailed = k_.load(slotOf(k_, rt::kFailureSlot), Access::Shared) != 0;
    plainLoop(select(hasFailed, k_.i64(0), plan_.buffers), [&](Value buffer) {
      const Pointer fields = board_ + ((buffer * Words::kFields) + layout.firstBuffer);
      const Value home = k_.load(board_ + (buffer + layout.firstHome));
      const Value bytes = k_.load(fields + Words::kCount) * k_.load(fields + Words::kStride);
      copyBytes(home, k_.load(fields + Words::kAddress), select(home != 0, bytes, 0), rank, k_.blocks());
    });
  }

  void runBlock(Value block) const {
    const Value kernel = job_[Job::kKernel];
    const Value blocks = job_[Job::kBlocks];
    const Value threads = job_[Job::kThreads].to(Scalar::U32);
    k_.when(kernel == Job::kZero, [&] {
      const Pointer words = k_.globalArray(Scalar::I64, job_[Job::kArguments + 1]);
      shareOut(k_.i64(0), job_[Job::kArguments + 2], block, blocks,
               [&](Value word) { k_.store(words + word, k_.i64(0)); });
    });
    k_.when(kernel == Job::kCopy, [&] {
      copyBytes(job_[Job::kArguments + 1], job_[Job::kArguments + 2], job_[Job::kArguments + 3], block, blocks);
    });
    k_.when(k_.thread() < threads, [&] {
      for (const uint32_t number : reach_.kernels) {
        k_.when(kernel == number, [&] {
          k_.runKernel(plan_.kernels[number].name, job_.words + Job::kArguments, block, blocks, threads);
        });
      }
    });
    k_.barrier();
  }

  GpuEmitter& k_;
  const rt::Plan& plan_;
  const Reach& reach_;
  int64_t jobWords_;
  Job job_;
  Pointer own_, board_;
  Follower follower_;
};

}  // namespace

std::optional<rt::Kernel> emitResidentKernel(GpuMachine machine, backend::Unit& unit, const rt::Plan& plan,
                                             rt::Loop& loop, const Tuning& tuning) {
  const auto traitsOf = [&](uint32_t number) { return kernelTraits(unit, plan.kernels[number].name); };
  const Reach reach(plan, loop, [&](uint32_t number) {
    const rt::Kernel& kernel = plan.kernels[number];
    const bool fits = kernel.threads <= Tuning::kMostResidentThreads && kernel.sharedBytes <= rt::kMostResidentBytes;
    return !kernel.isExtern && !traitsOf(number).isForLongArrays && (fits || traitsOf(number).takesFewerThreads) &&
           kernel.arguments <= kMostArguments;
  });
  int64_t instructions = 0, threads = tuning.threads, sharedBytes = 0, arguments = Job::kMostOwnArguments;
  for (const uint32_t number : reach.kernels) {
    const rt::Kernel& kernel = plan.kernels[number];
    instructions += traitsOf(number).instructions;
    if (!traitsOf(number).takesFewerThreads) threads = std::max<int64_t>(threads, kernel.threads);
    sharedBytes = std::max(sharedBytes, std::min<int64_t>(kernel.sharedBytes, rt::kMostResidentBytes));
    arguments = std::max<int64_t>(arguments, kernel.arguments);
  }
  const auto words = static_cast<int64_t>(reach.registers.size() + (rt::ResidentWords::kFields * reach.buffers.size()));
  const int64_t ownBytes = (words + rt::ResidentWords::kLastPoint) * static_cast<int64_t>(sizeof(Word));
  // A loop of one round is for runs that are captured, which cannot go back to the host.
  const bool isOfUse = reach.waits || (loop.again == rt::Operand(0) && reach.isWhole);
  if (!isOfUse || instructions > tuning.residentInstructions || sharedBytes + ownBytes > sharedBytesLimit(unit))
    return std::nullopt;

  const GpuKernelOptions options{"pipe_resident_" + std::to_string(plan.kernels.size()),
                                 static_cast<uint32_t>(rt::ResidentArgument::Count), threads, 1,
                                 tuning.residentPauseNanoseconds};
  const std::unique_ptr<GpuEmitter> k = machine(unit, options);
  ResidentKernel(*k, plan, loop, reach, sharedBytes, arguments).emit();
  k->finish();
  loop.copiedKernels.assign(reach.kernels.begin(), reach.kernels.end());
  return rt::Kernel{options.name, static_cast<uint32_t>(threads), k->sharedBytes(), options.arguments};
}

}  // namespace pipec::codegen
