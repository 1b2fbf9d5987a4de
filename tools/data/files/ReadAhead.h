// Brings large files into memory in the background, while the compiler works and the driver starts.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <thread>

#include "tools/data/files/Disk.h"

namespace pipec::data {

class ReadAhead {
 public:
  /// Passes over any path that is not of a large file that can be read.
  explicit ReadAhead(std::span<const std::string> paths);

  /// As `openFile`. A file that is still arriving is given at once.
  FileBytes open(const std::string& path) const;
  /// Runs `use`, which may read the file as it arrives, and returns when that is done and the file is all there.
  void whileReading(const std::string& path, const std::function<void()>& use) const;
  /// Leaves on the disk what has not arrived yet.
  void stop() { reader_ = {}; }

 private:
  std::map<std::string, FileBytes> files_;
  std::jthread reader_;  ///< After the files, which must outlive it.
};

}  // namespace pipec::data
