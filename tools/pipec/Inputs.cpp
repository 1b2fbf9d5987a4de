#include "tools/pipec/Inputs.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "tools/data/Formats.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/ValueReader.h"
#include "tools/pipec/Declared.h"

namespace pipec::cli {
namespace {

using data::refuse;
using data::withContext;

/// The argument for each of the plan's inputs, or null where its default serves.
std::vector<const Binding*> matchInputs(const rt::Plan& plan, const std::vector<Binding>& bindings) {
  std::vector<const Binding*> matched(plan.inputs.size());
  bool readsStream = false;
  for (const Binding& binding : bindings) {
    if (data::FileName(binding.value).path == data::kStandardStream && std::exchange(readsStream, true)) {
      refuse("only one input can be read from standard input");
    }
    const Binding*& match = matched[findDeclared(plan.inputs, binding.name, "input")];
    if (match) refuse("input `{}` is given twice", binding.name);
    match = &binding;
  }
  for (size_t i = 0; i < matched.size(); ++i) {
    const rt::Input& input = plan.inputs[i];
    if (!matched[i] && !input.supplied) {
      refuse("input `{0}` is missing: give a `{1}` as {0}=VALUE", input.name, toString(input.type));
    }
  }
  return matched;
}

/// An argument: a file, or a value as JSON.
class Input final : public driver::InputSource {
 public:
  Input(const rt::Input& input, std::string argument, const Options& options, data::ReadAhead& files)
      : InputSource(input), argument_(std::move(argument)), files_(files) {
    const size_t memoryBytes = options.memoryLimit.value_or(SIZE_MAX);
    const auto open = [&](const std::string& path) {
      data::FileBytes file = options.memoryLimit ? data::openFile(path, memoryBytes) : files.open(path);
      if (file.mapped) file_ = file;
      return file;
    };
    reader_ = withContext("input `" + input.name + '`', [&] {
      return data::openValue(input.type, argument_, input.name, options.formats, open, memoryBytes);
    });
  }

  /// Runs something that reads it, and says which input and file any refusal is about.
  template <typename Action>
  auto reading(Action action) const {
    copied_ = false;
    try {
      return whileUnchanged(file_.mapped, action);
    } catch (const rt::Error& error) {
      throw rt::Error(error.kind(), fmt::format("input `{}`: {}: {}", declared.name, argument_, error.what()));
    }
  }

  void requireUnchanged() const {
    if (!copied_) reading([] {});
  }

  driver::Survey survey() const override {
    const bool isArray = data::Layout(declared.type).isArray();
    driver::Survey survey =
        reading([&] { return isArray ? reader_->survey() : driver::Survey{.sample = reader_->whole()}; });
    survey.fileBytes = reader_->file().bytes.size();
    survey.mappedBytes = reader_->file().mapped ? survey.fileBytes : 0;
    return survey;
  }

  rt::DeviceValue uploadWhole(rt::Device& device) override {
    const rt::HostValue value = reading([&] { return reader_->whole(); });
    rt::DeviceValue uploaded;
    withContext("input `" + declared.name + '`', [&] {
      files_.whileReading(data::FileName(argument_).path, [&] { uploaded = upload(device, declared.type, value); });
    });
    requireUnchanged();
    copied_ = std::ranges::none_of(uploaded, [&](const auto& leaf) {
      const auto* column = std::get_if<rt::DeviceColumn>(&leaf);
      return column && column->owner == file_.owner;
    });
    return uploaded;
  }

  std::vector<size_t> codedLeaves() const override { return reader_->coding.leaves; }

  std::vector<rt::HostValue> readCoded() override {
    std::vector<rt::HostValue> values = reading(reader_->coding.read);
    copied_ = true;
    return values;
  }

  void beginChunks() override { files_.stop(); }
  int64_t count() override {
    return reading([&] { return reader_->count(); });
  }
  int64_t ready(int64_t items, size_t bytes) override {
    return reading([&] { return reader_->ready(items, bytes); });
  }
  rt::HostValue take(int64_t items) override {
    return reading([&] { return reader_->take(items); });
  }
  double share() const override { return reader_->share(); }

  void fetch(std::span<const std::byte> items) const override {
    if (const data::MappedFile* file = fileOf(items.data())) file->fetch(items);
  }
  void copyItems(std::span<std::byte> to, const rt::HostColumn& column, int64_t begin, int itemBytes) const override {
    const data::MappedFile* file = fileOf(column.data);
    if (!file || column.stride != itemBytes) return rt::copyItems(to, column, begin, itemBytes);
    reading([&] { file->read(to, column.data + begin * itemBytes); });
  }

 private:
  const data::MappedFile* fileOf(const std::byte* item) const {
    const data::MappedFile* file = reader_->file().mapped;
    return file && file->holds(item) ? file : nullptr;
  }

  std::string argument_;
  data::ReadAhead& files_;
  data::FileBytes file_;  ///< Empty unless it is mapped.
  std::unique_ptr<data::ValueReader> reader_;
  /// Whether the run has all that it needs of the file, which may then change.
  mutable std::atomic<bool> copied_ = false;
};

}  // namespace

void requireUnchanged(const Inputs& inputs) {
  for (const auto& input : inputs) static_cast<const Input&>(*input).requireUnchanged();
}

data::ReadAhead startReading(const Options& options) {
  std::vector<std::string> paths;
  for (const Binding& binding : options.inputs) {
    const std::optional<std::string> path = data::fileToReadAhead(binding.value);
    if (path && !options.memoryLimit) paths.push_back(*path);
  }
  return data::ReadAhead(paths);
}

Inputs openInputs(const rt::Plan& plan, const Options& options, data::ReadAhead& files) {
  const std::vector<const Binding*> bindings = matchInputs(plan, options.inputs);
  Inputs inputs;
  for (size_t i = 0; i < bindings.size(); ++i) {
    if (bindings[i]) inputs.push_back(std::make_unique<Input>(plan.inputs[i], bindings[i]->value, options, files));
  }
  return inputs;
}

}  // namespace pipec::cli
