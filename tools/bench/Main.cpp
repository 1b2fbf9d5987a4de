// Each job runs in a process of its own, because a kernel that faults or hangs takes its process's context with it.
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <future>
#include <new>
#include <sstream>

#include "tools/bench/Job.h"
#include "tools/bench/Measure.h"
#include "tools/bench/Options.h"

namespace pipec::bench {
namespace {

constexpr std::string_view kRow = "{:<18} {:>4} {:<20} {:>8} {:>8} {:>6} {:>6} {:>8} {:>10}  {}\n";

/// Shared with a job's process, so that the next one can carry on after a row that ended it.
struct Progress {
  size_t row = 0;
  bool failed = false;
};

/// Describes how the process ended, unless it ended well.
std::optional<std::string> inOwnProcess(const std::function<void()>& work) {
  pid_t child = fork();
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

std::string quoteForShell(std::string_view word) {
  std::string quoted = "'";
  for (char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + '\'';
}

std::string compile(const Options& options, const Job& job, const std::string& tuning, int arch) {
  std::string command =
      fmt::format("{} compile {} --arch sm_{}", quoteForShell(options.pipec),
                  quoteForShell(options.jobs + '/' + job.name.substr(0, job.name.find('/')) + ".pipe"), arch);
  std::istringstream overrides(tuning == kDefaultTuning ? "" : tuning);
  for (std::string entry; std::getline(overrides, entry, ',');) command += " --tune " + quoteForShell(entry);

  std::FILE* output = popen((command + " 2>&1").c_str(), "re");
  if (!output) throw std::runtime_error("cannot start " + options.pipec);
  std::string text;
  std::array<char, 4096> piece;
  while (size_t size = std::fread(piece.data(), 1, piece.size(), output)) text.append(piece.data(), size);
  if (pclose(output) != 0) throw std::runtime_error(command + " failed:\n" + text);
  return text;
}

std::string label(const std::string& tuning) { return tuning == kDefaultTuning ? "" : tuning + "  "; }

void printRow(const Job& job, int size, const Trial& trial, const Measurement& pipe, const std::string& tuning) {
  std::string verdict = trial.identicalRuns > 1 ? fmt::format("ok, same bits in {} runs", trial.identicalRuns) : "ok";
  if (trial.peerTempBytes > 0) verdict += fmt::format(", peer's temp bytes {}", trial.peerTempBytes);
  fmt::print(kRow, job.name, size, job.peer, fmt::format("{:.4f}", trial.peerMs),
             fmt::format("{:.4f}", pipe.milliseconds), fmt::format("{:.0f}", trial.bytes() / pipe.milliseconds / 1e6),
             fmt::format("{:.2f}", trial.peerMs / pipe.milliseconds), pipe.stats.launches, pipe.stats.tempBytes,
             label(tuning) + (pipe.fault.empty() ? verdict : "WRONG: " + pipe.fault));
}

void runRemainingRows(const Options& options, const Job& job, int size, Progress& progress) {
  alarm(options.timeoutSeconds);
  std::unique_ptr<rt::Gpu> gpu = rt::openGpu();
  check(cudaSetDevice(0));

  std::vector<std::future<std::string>> compiled;
  for (const std::string& tuning : std::span(options.tunings).subspan(progress.row)) {
    compiled.push_back(std::async(std::launch::async, compile, options, job, tuning, gpu->arch()));
  }
  // A busy host would show in the times of small inputs.
  for (const std::future<std::string>& ptx : compiled) ptx.wait();

  Trial trial(*gpu, 1 << size, options.runs);
  job.prepare(trial);
  for (std::future<std::string>& ptx : compiled) {
    alarm(options.timeoutSeconds);
    Measurement pipe = measure(*gpu, trial, ptx.get());
    printRow(job, size, trial, pipe, options.tunings[progress.row++]);
    progress.failed |= !pipe.fault.empty();
  }
}

void runJob(const Options& options, const Job& job, int size, Progress& progress) {
  for (progress.row = 0; progress.row < options.tunings.size();) {
    std::optional<std::string> failure = inOwnProcess([&] { runRemainingRows(options, job, size, progress); });
    if (!failure) return;
    progress.failed = true;
    std::string tuning = progress.row < options.tunings.size() ? label(options.tunings[progress.row++]) : "";
    fmt::print(kRow, job.name, size, job.peer, "", "", "", "", "", "", tuning + "FAILED: " + *failure);
  }
}

std::vector<Job> selectJobs(const std::vector<std::string>& filters) {
  std::vector<Job> selected;
  for (const std::vector<Job>& group : {pipelineJobs(), primitiveJobs(), selectionJobs(), sortJobs(), keyedJobs(),
                                        histogramJobs(), rankJobs(), rowJobs()}) {
    for (const Job& job : group) {
      auto matches = [&](const std::string& filter) { return job.name.find(filter) != std::string::npos; };
      if (filters.empty() || std::ranges::any_of(filters, matches)) selected.push_back(job);
    }
  }
  return selected;
}

int runAll(const Options& options) {
  std::vector<Job> jobs = selectJobs(options.filters);
  if (jobs.empty()) {
    fmt::print(stderr, "error: no job's name contains `{}`\n", fmt::join(options.filters, "` or `"));
    return 2;
  }
  // A started driver does not survive a fork, so this process never touches it.
  if (inOwnProcess([] { fmt::print("{}\n", rt::openGpu()->name()); })) return 1;

  void* shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  Progress& progress = *new (shared) Progress;
  fmt::print(kRow, "job", "log2", "peer", "peer ms", "Pipe ms", "GB/s", "ratio", "launches", "temp bytes", "result");
  for (int size : options.sizes) {
    for (const Job& job : jobs) runJob(options, job, size, progress);
  }
  return progress.failed ? 1 : 0;
}

}  // namespace
}  // namespace pipec::bench

int main(int argc, char** argv) {
  // A fork would copy anything left in the buffer, and a job that dies would lose it.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  return pipec::bench::runAll(pipec::bench::parseOptions(argc, argv));
}
