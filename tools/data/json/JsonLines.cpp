#include "tools/data/json/JsonLines.h"

#include "tools/data/files/Refusal.h"
#include "tools/data/print/Printer.h"

namespace pipec::data {
namespace {

class LinesWriter final : public ChunkWriter {
 public:
  LinesWriter(std::FILE* file, const rt::Type& type) : put_(sinkOf(file)), root_(type) {}

  void add(const rt::HostValue& chunk) override {
    for (int64_t i = 0; i < rt::lengthOf(chunk); ++i) {
      printPart(put_, root_.parts[0], chunk, i, Notation::Json);
      put_("\n");
    }
  }

 private:
  TextSink put_;
  Layout root_;
};

}  // namespace

void checkFitsJsonLines(const rt::Type& type) {
  if (type.kind != rt::Type::Kind::Array) refuse("JSON Lines hold an array, and not `{}`: use .json", toString(type));
}

std::unique_ptr<ChunkWriter> startJsonLines(std::FILE* file, const rt::Type& type) {
  return std::make_unique<LinesWriter>(file, type);
}

}  // namespace pipec::data
