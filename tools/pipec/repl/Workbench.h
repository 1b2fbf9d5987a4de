// All that the entries so far have left: their names, and their stored results on a device.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/check/notebook/Notebook.h"
#include "compiler/driver/load/Program.h"
#include "runtime/values/Value.h"
#include "tools/data/values/FormatOptions.h"
#include "tools/data/values/TypedValue.h"

namespace pipec::cli {

struct Cost {
  double compileMs = 0;
  double runMs = 0;
  int64_t launches = 0;
};

enum class Aim : uint8_t { SoonestAnswer, FastestRun };

/// A call that throws, as any may on Ctrl-C, changes nothing.
class Workbench {
 public:
  Workbench(const driver::Options& options, const data::FormatOptions& formats);

  /// Runs an entry, and prints what it shows.
  Cost enter(std::string_view code, Aim aim = Aim::SoonestAnswer);
  void define(const std::string& name, const data::TypedValue& value);
  /// Takes the stored results along.
  void moveTo(driver::DeviceChoice choice);

  /// The whole of an expression's value, or what the function written in `summary` makes of it.
  data::TypedValue evaluate(std::string_view code, std::string_view summary = {});
  std::string typeOf(std::string_view code);
  /// As compiled for a GPU, with nothing run.
  std::string emit(std::string_view code, Stage stage);

  std::vector<std::string> names() const { return notebook_.names(); }
  const data::FormatOptions& formats() const { return formats_; }
  std::string describeDevice() const { return device().processor.describe(); }

 private:
  struct OpenDevice {
    driver::Processor processor;
    std::shared_ptr<rt::Device> device = processor.openDevice();
  };

  struct Outcome {
    std::vector<rt::Output> outputs;
    std::vector<rt::DeviceValue> values;
    Cost cost;
  };

  const OpenDevice& device() const { return devices_.at(choice_); }
  Source sourceOf(std::string_view code);
  Outcome run(checker::Entry& entry, Aim aim);
  std::optional<Outcome> tryQuickly(const checker::Entry& entry);
  std::shared_ptr<const rt::Program> compile(ir::Module module, const CompileOptions& options) const;
  Outcome execute(const std::shared_ptr<const rt::Program>& program, const std::vector<checker::ResultId>& inputIds,
                  const std::function<void(const std::string&)>& print);
  void commit();

  CompileOptions options_;
  int32_t gpu_;
  data::FormatOptions formats_;
  /// None is closed, since memory that one allocated may be in use on another.
  std::map<driver::DeviceChoice, OpenDevice> devices_;
  driver::DeviceChoice choice_;
  checker::Notebook notebook_;
  std::map<checker::ResultId, std::pair<rt::Type, rt::DeviceValue>> results_;
  int entries_ = 0;
};

}  // namespace pipec::cli
