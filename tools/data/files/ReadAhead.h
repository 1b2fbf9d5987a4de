// Brings large files into memory in the background, while the compiler works and the driver starts.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "runtime/host/ThreadPool.h"
#include "tools/data/files/Disk.h"

namespace pipec::data {

class ReadAhead {
 public:
  /// Passes over any path that is not of a large file that can be read.
  explicit ReadAhead(std::span<const std::string> paths);
  ReadAhead(const ReadAhead&) = delete;
  ~ReadAhead() { stop(); }

  /// As `openFile`. A file that is still arriving is given at once.
  FileBytes open(const std::string& path) const;
  /// Runs `use`, which may read the file as it arrives, and returns when that is done and the file is all there.
  void whileReading(const std::string& path, const std::function<void()>& use) const;
  /// Leaves on the disk what has not arrived yet.
  void stop() { stopped_ = true; }

 private:
  std::map<std::string, FileBytes> files_;
  std::atomic<bool> stopped_ = false;
  std::optional<host::Errand> reader_;  ///< Last, so that it ends first.
};

}  // namespace pipec::data
