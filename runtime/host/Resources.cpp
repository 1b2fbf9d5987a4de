#include "runtime/host/Resources.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace pipec::host {
namespace {

constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();
constexpr uint64_t kMaxThreads = 1024;
/// A thread's stack and heap map a quarter of this.
constexpr uint64_t kAddressSpacePerThread = uint64_t{512} << 20;

/// What a thread may claim before it asks the system again: this part of what was left, within these bounds.
constexpr size_t kCreditDivisor = 64;
constexpr size_t kLeastCredit = size_t{4} << 20;
constexpr size_t kMostCredit = size_t{64} << 20;
/// This part of what is available is left for page tables, and for what nobody claims.
constexpr size_t kReserveDivisor = 32;

/// Blocks that are not touched yet do not show in what the system reports as available, so all large ones are counted
/// against the most that has been available since the first of them.
std::atomic<size_t> largeBytesHeld = 0;
std::atomic<size_t> largeBytesAllowed = 0;
thread_local size_t credit = 4 * kLeastCredit;

/// Nothing for `max` and `-1`, which is how control groups spell the absence of a limit.
std::optional<uint64_t> parseNumber(std::string_view text) {
  uint64_t number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// A file that cannot be read counts as empty. C++'s streams would double the size of the runtime's libraries.
std::vector<std::string> wordsOf(const std::string& path, std::string_view separators = " \n") {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  std::vector<std::string> words(1);
  for (int letter = 0; file && (letter = std::getc(file.get())) != EOF;) {
    if (separators.find(static_cast<char>(letter)) == std::string_view::npos) {
      words.back() += static_cast<char>(letter);
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

std::optional<uint64_t> numberAt(const std::string& file, size_t position = 0) {
  const std::vector<std::string> words = wordsOf(file);
  return position < words.size() ? parseNumber(words[position]) : std::nullopt;
}

std::optional<uint64_t> numberAfter(const std::string& file, std::string_view key) {
  const std::vector<std::string> words = wordsOf(file);
  const auto found = std::ranges::find(words, key);
  return words.end() - found > 1 ? parseNumber(found[1]) : std::nullopt;
}

/// The folders of this process's control group and its ancestors, any of which may set a limit. A first-version
/// hierarchy is named after its controller, and the second-version one has no name.
std::vector<std::string> controlGroups(const std::string& hierarchy) {
  const std::string root = "/sys/fs/cgroup/" + hierarchy;
  std::vector<std::string> folders{root + '/'};
  // Each line is `id:controllers:/group`.
  for (const std::string& line : wordsOf("/proc/self/cgroup", "\n")) {
    const size_t start = line.find(':') + 1;
    const size_t end = line.find(':', start);
    if (end == std::string::npos) continue;
    if ((',' + line.substr(start, end - start) + ',').find(',' + hierarchy + ',') == std::string::npos) continue;
    const std::string group = line.substr(end + 1) + '/';
    for (size_t slash = 1; (slash = group.find('/', slash + 1)) != std::string::npos;) {
      folders.push_back(root + group.substr(0, slash + 1));
    }
    break;
  }
  return folders;
}

uint64_t processorsIn(std::optional<uint64_t> quota, std::optional<uint64_t> period) {
  return quota && period > 0U ? (*quota + *period - 1) / *period : kUnlimited;
}

uint64_t processorQuota() {
  uint64_t least = kUnlimited;
  for (const std::string& group : controlGroups("")) {
    least = std::min(least, processorsIn(numberAt(group + "cpu.max", 0), numberAt(group + "cpu.max", 1)));
  }
  for (const std::string& group : controlGroups("cpu")) {
    least = std::min(least, processorsIn(numberAt(group + "cpu.cfs_quota_us"), numberAt(group + "cpu.cfs_period_us")));
  }
  return least;
}

uint64_t processorsInAffinityMask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return std::thread::hardware_concurrency();
  return static_cast<uint64_t>(CPU_COUNT(&mask));
}

struct MemoryController {
  const char* hierarchy;
  const char* limitFile;
  const char* usageFile;
  const char* activeCacheKey;
  const char* inactiveCacheKey;
};

constexpr MemoryController kMemoryControllers[] = {
    {"", "memory.max", "memory.current", "active_file", "inactive_file"},
    {"memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file", "total_inactive_file"},
};

uint64_t roomIn(const std::string& group, const MemoryController& controller) {
  std::optional<uint64_t> limit = numberAt(group + controller.limitFile);
  if (!limit) return kUnlimited;
  // Cached files count as used, but are dropped before anything is killed.
  uint64_t cache = numberAfter(group + "memory.stat", controller.activeCacheKey).value_or(0) +
                   numberAfter(group + "memory.stat", controller.inactiveCacheKey).value_or(0);
  uint64_t used = numberAt(group + controller.usageFile).value_or(0);
  used -= std::min(used, cache);
  return *limit - std::min(*limit, used);
}

bool systemCanBack(size_t bytes) noexcept {
  size_t available = 0;
  try {
    available = availableMemory();
  } catch (const std::exception&) {
    return false;
  }
  available -= std::min(available, (available / kReserveDivisor) + (2 * kLeastCredit));
  const size_t held = largeBytesHeld;
  const size_t allowed = held == 0 ? available : std::max({largeBytesAllowed.load(), available, held});
  largeBytesAllowed = allowed;
  const size_t room = std::min(available, allowed - held);
  if (bytes > room) return false;
  credit = std::clamp((room - bytes) / kCreditDivisor, kLeastCredit, kMostCredit);
  return true;
}

}  // namespace

unsigned usableThreads() {
  const char* chosen = std::getenv("PIPEC_THREADS");
  uint64_t threads = parseNumber(chosen ? chosen : "").value_or(0);
  if (threads == 0)
    threads = std::min({processorsInAffinityMask(), processorQuota(), addressSpace() / kAddressSpacePerThread});
  return static_cast<unsigned>(std::clamp<uint64_t>(threads, 1, kMaxThreads));
}

size_t availableMemory() {
  std::optional<uint64_t> kibibytes = numberAfter("/proc/meminfo", "MemAvailable:");
  uint64_t least = kibibytes ? *kibibytes * 1024 : kUnlimited;
  for (const MemoryController& controller : kMemoryControllers) {
    for (const std::string& group : controlGroups(controller.hierarchy))
      least = std::min(least, roomIn(group, controller));
  }
  return least;
}

size_t addressSpace() {
  uint64_t least = kUnlimited;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit = {}; getrlimit(resource, &limit) == 0) least = std::min<uint64_t>(least, limit.rlim_cur);
  }
  return least;
}

bool claimMemory(size_t bytes) noexcept {
  if (bytes <= credit) {
    credit -= bytes;
  } else if (!systemCanBack(bytes)) {
    return false;
  }
  if (bytes >= kLargeBytes) largeBytesHeld += bytes;
  return true;
}

void returnMemory(size_t bytes) noexcept {
  if (bytes >= kLargeBytes) largeBytesHeld -= bytes;
}

}  // namespace pipec::host
