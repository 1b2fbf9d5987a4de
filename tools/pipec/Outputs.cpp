#include "tools/pipec/Outputs.h"
#include <utility>

#include "tools/data/Formats.h"
#include "tools/data/files/Progress.h"
#include "tools/pipec/Declared.h"

namespace pipec::cli {

using data::withContext;

std::string Outputs::File::describe() const {
  std::vector<std::string_view> names;
  for (const data::NamedValue& output : outputs) names.push_back(output.name);
  return fmt::format("output{} `{}`", names.size() == 1 ? "" : "s", fmt::join(names, "`, `"));
}

Outputs::Outputs(const rt::Plan& plan, const Options& options, std::function<void()> vouch)
    : plan_(plan), options_(options), vouch_(std::move(vouch)), values_(plan.outputs.size()) {
  for (const Binding& binding : options.outputs) {
    const rt::Output& output = plan.outputs[findDeclared(plan.outputs, binding.name, "output")];
    auto file = std::ranges::find(files_, binding.value, &File::path);
    if (file == files_.end()) file = files_.insert(file, {binding.value});
    file->outputs.push_back({output.name, output.type});
  }
  for (const File& file : files_) {
    withContext(file.describe(), [&] { checkWritable(file.path, file.outputs); });
    if (data::FileName(file.path).path != data::kStandardStream) continue;
    if (std::exchange(screen_, stderr) == stderr) data::refuse("only one file can be written to standard output");
    for (const data::NamedValue& output : file.outputs) valueOf(output.name).isShown = false;
  }
}

void Outputs::print(const rt::Type& type, const rt::HostValue& value) {
  vouch_();
  std::FILE* file = options_.json ? stderr : screen_;
  hasPrinted_ = true;
  if (type.kind == rt::Type::Kind::Text) {
    fmt::print(file, "{}", data::textOf(value));
  } else {
    data::print(file, type, value, data::Notation::Script);
  }
  std::fputc('\n', file);
  std::fflush(file);
}

std::function<void(double share)> Outputs::followChunks() {
  constexpr double kSteps = 1e6;
  return [bar = std::make_shared<data::Progress>("streaming", kSteps)](double share) {
    bar->reach(static_cast<uint64_t>(share * kSteps));
  };
}

void Outputs::set(const std::string& name, rt::HostValue value) { valueOf(name).whole = std::move(value); }

void Outputs::addChunk(const std::string& name, const rt::HostValue& chunk) {
  const size_t output = findDeclared(plan_.outputs, name, "output");
  std::unique_ptr<data::ChunkPrinter>& printer = values_[output].chunks;
  if (!printer) printer = std::make_unique<data::ChunkPrinter>(plan_.outputs[output].type, notation());
  withContext("output `" + name + '`', [&] { printer->add(chunk); });
  for (File& file : files_) {
    const auto found = std::ranges::find(file.outputs, name, &data::NamedValue::name);
    if (found == file.outputs.end()) continue;
    withContext(file.describe(), [&] {
      if (!file.chunked)
        file.chunked = std::make_unique<data::ChunkedFile>(batch_, file.path, file.outputs, options_.formats);
      file.chunked->add(found - file.outputs.begin(), chunk);
    });
  }
}

void Outputs::deliver(std::string_view stats) {
  // An output may be an input that still lies in its file, so this is asked again after each step that reads them.
  vouch_();
  for (const Value& value : values_) {
    if (value.chunks) value.chunks->end();
  }
  for (File& file : files_) withContext(file.describe(), [&] { finish(file); });
  if (!options_.statsPath.empty()) batch_.add(options_.statsPath, stats);
  vouch_();
  batch_.commit();
  printNamed();
  vouch_();
}

Outputs::Value& Outputs::valueOf(const std::string& name) {
  return values_[findDeclared(plan_.outputs, name, "output")];
}

void Outputs::finish(File& file) {
  for (size_t i = 0; i < file.outputs.size(); ++i) {
    const Value& value = valueOf(file.outputs[i].name);
    file.outputs[i].value = value.whole;
    if (file.chunked && !value.chunks) file.chunked->add(i, value.whole);
  }
  file.chunked ? file.chunked->finish() : writeValues(batch_, file.path, file.outputs, options_.formats);
}

void Outputs::printNamed() {
  std::string_view separator;
  if (options_.json) fmt::print(screen_, "{{");
  for (size_t i = 0; i < values_.size(); ++i) {
    const auto& [name, type] = plan_.outputs[i];
    if (name.empty() || !values_[i].isShown) continue;
    if (options_.json) {
      fmt::print(screen_, "{}{}: ", std::exchange(separator, ", "), data::quote(name));
    } else {
      fmt::print(screen_, "{} = ", name);
    }
    values_[i].chunks ? values_[i].chunks->write(screen_) : data::print(screen_, type, values_[i].whole, notation());
    if (!options_.json) fmt::print(screen_, "\n");
  }
  if (options_.json) fmt::print(screen_, "}}\n");
}

}  // namespace pipec::cli
