// One process runs all the rows. A kernel that faults or hangs takes that process's context with it, so the first
// process only watches, and starts another at the next row.
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <new>
#include <thread>

#include "tools/bench/Compiler.h"
#include "tools/bench/Measure.h"
#include "tools/bench/Report.h"

namespace pipec::bench {
namespace {

namespace fs = std::filesystem;

/// Shared with the process that runs the rows.
struct Progress {
  size_t row = 0;
  bool compiled = false;
  bool timing = false;
  bool failed = false;
};

/// Describes how the process ended, unless it ended well.
std::optional<std::string> inOwnProcess(const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    try {
      work();
    } catch (const std::exception& error) {
      fmt::print(stderr, "error: {}\n", error.what());
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return std::strerror(errno);
  if (WIFSIGNALED(status)) return WTERMSIG(status) == SIGALRM ? "out of time" : strsignal(WTERMSIG(status));
  return status == 0 ? std::nullopt : std::optional<std::string>("see the error above");
}

/// Prints what the tasks throw, and says whether none did.
bool inParallel(std::span<const Program> programs, const std::function<void(const Program&)>& work) {
  std::atomic<size_t> next = 0;
  std::atomic<bool> succeeded = true;
  auto takeTasks = [&] {
    for (size_t task = next++; task < programs.size(); task = next++) {
      try {
        work(programs[task]);
      } catch (const std::exception& error) {
        fmt::print(stderr, "error: {}\n", error.what());
        succeeded = false;
      }
    }
  };
  std::vector<std::thread> threads;
  for (unsigned i = 0; i < std::max(std::thread::hardware_concurrency(), 1U); ++i) threads.emplace_back(takeTasks);
  for (std::thread& thread : threads) thread.join();
  return succeeded;
}

class Runner {
 public:
  Runner(const Options& options, const Schedule& schedule, const Compiler& compiler, Progress& progress)
      : options_(options), schedule_(schedule), compiler_(compiler), report_(options, schedule), progress_(progress) {}

  void runRemainingRows() {
    gpu_ = std::make_unique<rt::Gpu>(0);
    device_ = gpu_->openDevice();
    check(cudaSetDevice(0));
    if (!progress_.compiled) compileAll();
    modules_.resize(schedule_.programs.size());
    progress_.timing = true;
    for (; progress_.row < schedule_.rows.size(); ++progress_.row) run(schedule_.rows[progress_.row]);
    alarm(0);
  }

 private:
  /// Before any timing, because a busy host would show in the times of small inputs.
  void compileAll() {
    report_.begin(gpu_->name());
    inParallel(schedule_.programs, [&, arch = gpu_->arch()](const Program& program) {
      compiler_.compile(program, arch);
      compiler_.assemble(program, arch);
    });
    progress_.compiled = true;
  }

  const Module& moduleOf(const Row& row) {
    const Program& program = schedule_.programs[row.program];
    std::unique_ptr<Module>& module = modules_[row.program];
    if (!module) module = std::make_unique<Module>(*gpu_, device_, compiler_.ptxOf(program), compiler_.codeOf(program));
    return *module;
  }

  void run(const Row& row) {
    alarm(options_.timeoutSeconds);
    if (!row.sharesTrial) trial_.reset();
    try {
      const Module& module = moduleOf(row);
      if (!trial_) trial_ = prepare(row);
      const Measurement pipe = measure(module, *trial_);
      report_.add(row, *trial_, pipe);
      progress_.failed |= !pipe.fault.empty();
    } catch (const std::exception& error) {
      // Only a broken context needs a new process.
      if (cudaDeviceSynchronize() != cudaSuccess) throw;
      cudaGetLastError();
      report_.addFailure(row, error.what());
      progress_.failed = true;
    }
  }

  std::unique_ptr<Trial> prepare(const Row& row) const {
    const auto stream = reinterpret_cast<cudaStream_t>(device_->stream());
    auto trial = std::make_unique<Trial>(row.what.setUp(row.size, options_.runs, stream));
    row.what.job->prepare(*trial);
    return trial;
  }

  const Options& options_;
  const Schedule& schedule_;
  const Compiler& compiler_;
  Report report_;
  Progress& progress_;
  std::unique_ptr<rt::Gpu> gpu_;
  std::shared_ptr<rt::cuda::CudaGpu> device_;
  std::vector<std::unique_ptr<Module>> modules_;
  std::unique_ptr<Trial> trial_;
};

/// A started driver does not survive a fork, so this process never touches it.
bool runRows(const Options& options, const Schedule& schedule, const Compiler& compiler) {
  void* shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  Progress& progress = *new (shared) Progress;
  for (; progress.row < schedule.rows.size(); ++progress.row) {
    progress.timing = false;
    // Outside the work, so that the process ends without unloading anything.
    Runner runner(options, schedule, compiler, progress);
    const std::optional<std::string> failure = inOwnProcess([&] { runner.runRemainingRows(); });
    if (!failure) break;
    if (!progress.timing) throw std::runtime_error("cannot start timing: " + *failure);
    Report(options, schedule).addFailure(schedule.rows[progress.row], *failure);
    progress.failed = true;
  }
  return !progress.failed;
}

/// The folder that was asked for, or else one that goes when this does.
class Folder {
 public:
  explicit Folder(const std::string& wanted) : path_(wanted), temporary_(wanted.empty()) {
    if (temporary_) path_ = (fs::temp_directory_path() / "pipe-bench-XXXXXX").string();
    if (temporary_ && !mkdtemp(path_.data())) throw std::runtime_error("cannot make the folder " + path_);
    fs::create_directories(path_);
  }
  Folder(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    if (temporary_) fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  bool temporary_;
};

int runAll(const Options& options) {
  const Schedule schedule(options);
  if (schedule.rows.empty()) {
    fmt::print(stderr, "error: no job with that variant has `{}` in its name\n", fmt::join(options.filters, "` or `"));
    return 2;
  }
  const Folder folder(options.ptx);
  const Compiler compiler(options, folder.path());
  auto compile = [&](const Program& program) { compiler.compile(program, std::nullopt); };
  const bool succeeded =
      options.compileOnly ? inParallel(schedule.programs, compile) : runRows(options, schedule, compiler);
  return succeeded ? 0 : 1;
}

}  // namespace
}  // namespace pipec::bench

int main(int argc, char** argv) {
  // A fork would copy anything left in the buffer, and a process that dies would lose it.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  try {
    return pipec::bench::runAll(pipec::bench::parseOptions(argc, argv));
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return 1;
  }
}
