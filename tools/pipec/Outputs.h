// From a run's outputs to its files and what it prints.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compiler/driver/run/Ports.h"
#include "tools/data/ChunkedFile.h"
#include "tools/data/print/ChunkPrinter.h"
#include "tools/pipec/Options.h"

namespace pipec::cli {

/// Until `deliver`, no named output is printed and no file has its name.
class Outputs final : public driver::OutputSink {
 public:
  /// Refuses at once an output that its file cannot hold. The arguments and the run's device must outlive it. `vouch`
  /// throws if the values cannot be trusted, and is asked before any is shown.
  Outputs(const rt::Plan& plan, const Options& options, std::function<void()> vouch);

  void print(const rt::Type& type, const rt::HostValue& value) override;
  bool hasPrinted() const override { return hasPrinted_; }
  void set(const std::string& name, rt::HostValue value) override;
  void addChunk(const std::string& name, const rt::HostValue& chunk) override;
  std::function<void(double share)> followChunks() override;

  void deliver(std::string_view stats);

 private:
  /// The outputs that go to one path.
  struct File {
    std::string path;
    std::vector<data::NamedValue> outputs;
    std::unique_ptr<data::ChunkedFile> chunked;

    std::string describe() const;
  };

  struct Value {
    rt::HostValue whole;
    std::unique_ptr<data::ChunkPrinter> chunks;
    bool isShown = true;
  };

  data::Notation notation() const { return options_.json ? data::Notation::Json : data::Notation::Script; }
  Value& valueOf(const std::string& name);
  void finish(File& file);
  void printNamed();

  const rt::Plan& plan_;
  const Options& options_;
  std::function<void()> vouch_;
  std::FILE* screen_ = stdout;  ///< Where to print, which is standard error if a file takes standard output.
  bool hasPrinted_ = false;
  data::FileBatch batch_;
  std::vector<File> files_;
  std::vector<Value> values_;  ///< As in the plan.
};

}  // namespace pipec::cli
