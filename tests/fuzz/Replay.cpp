// Stands in for libFuzzer in an ordinary build: gives the target each file that is named.
#include <fstream>
#include <iterator>
#include <span>

#include "tests/fuzz/Target.h"

int main(int argc, char** argv) {
  for (const char* path : std::span(argv, argc).subspan(1)) {
    std::ifstream file(path, std::ios::binary);
    pipec::fuzz::require(file.is_open(), std::string("cannot read ") + path);
    const std::string input(std::istreambuf_iterator<char>(file), {});
    std::fprintf(stderr, "Running: %s\n", path);
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()), input.size());
  }
}
