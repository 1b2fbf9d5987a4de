#include "tools/data/json/JsonWriter.h"

#include "tools/data/print/ChunkPrinter.h"

namespace pipec::data {
namespace {

class JsonWriter final : public ChunkWriter {
 public:
  JsonWriter(std::FILE* file, const rt::Type& type) : file_(file), printer_(type, Notation::Json, file) {}

  void add(const rt::HostValue& chunk) override { printer_.add(chunk); }
  void finish() override {
    printer_.end();
    printer_.write(file_);
    std::fputc('\n', file_);
  }

 private:
  std::FILE* file_;
  ChunkPrinter printer_;
};

}  // namespace

std::unique_ptr<ChunkWriter> startJson(std::FILE* file, const rt::Type& type) {
  return std::make_unique<JsonWriter>(file, type);
}

}  // namespace pipec::data
