// What the fuzz targets share. A target ends the process if its input shows a fault.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

/// Each target defines this, for libFuzzer or Replay.cpp to call.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size);

namespace pipec::fuzz {

inline std::string_view textOf(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

/// The name that run.py knows this search by, since one program serves several. Empty when files are only replayed.
inline std::string_view fuzzerName() {
  const char* name = std::getenv("PIPEC_FUZZER");
  return name ? name : "";
}

inline void require(bool holds, const std::string& otherwise) {
  if (holds) return;
  std::fprintf(stderr, "fault: %s\n", otherwise.c_str());
  std::abort();
}

inline void requireSame(const std::string& before, const std::string& after, const std::string& change) {
  require(before == after, change + " turns\n" + before + "\ninto\n" + after);
}

}  // namespace pipec::fuzz
