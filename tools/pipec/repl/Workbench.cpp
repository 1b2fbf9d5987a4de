#include "tools/pipec/repl/Workbench.h"

#include <fmt/format.h>

#include <cstdio>

#include "compiler/devices/host/Interrupt.h"
#include "compiler/driver/run/Stopwatch.h"
#include "compiler/ir/Extract.h"
#include "runtime/api/Call.h"
#include "runtime/values/Error.h"
#include "tools/data/files/Refusal.h"
#include "tools/pipec/repl/Display.h"

namespace pipec::cli {
namespace {

/// About what optimising a small entry takes.
constexpr std::chrono::milliseconds kTimeForQuickCode{100};

void printNow(const std::string& text) {
  fmt::print("{}", text);
  std::fflush(stdout);
}

/// Column by column, since a stored result's length may be kept apart from it.
rt::DeviceValue transfer(const rt::Type& type, rt::DeviceValue value, rt::Device& from, rt::Device& to) {
  const std::vector<rt::Leaf> leaves = rt::leavesOf(type);
  for (size_t i = 0; i < leaves.size(); ++i) {
    const auto* column = std::get_if<rt::DeviceColumn>(&value[i]);
    if (!column) continue;
    const int itemBytes = bytesOf(leaves[i].scalar);
    value[i] = upload(to, download(from, *column, itemBytes), itemBytes);
    host::throwIfInterrupted();
  }
  return value;
}

}  // namespace

Workbench::Workbench(const driver::Options& options, const data::FormatOptions& formats)
    : options_(options.compile),
      gpu_(options.gpu),
      formats_(formats),
      choice_(options.device),
      notebook_(
          {.fastMath = options.compile.fastMath, .debug = options.compile.debug, .params = options.compile.params}) {
  moveTo(choice_);
}

Cost Workbench::enter(std::string_view code, Aim aim) {
  const driver::Stopwatch whole;
  checker::Entry entry = notebook_.check(sourceOf(code));
  auto [outputs, values, cost] = run(entry, aim);
  cost.compileMs = whole.milliseconds() - cost.runMs;

  const size_t shown = outputs.size() - entry.results.size();
  for (size_t i = 0; i < shown; ++i) {
    const auto& [name, type] = outputs[i];
    if (!name.empty()) fmt::print("{}", display(name, type, download(*device().device, type, values[i])));
  }
  for (size_t i = shown; i < outputs.size(); ++i) {
    results_[entry.results[i - shown]] = {outputs[i].type, std::move(values[i])};
  }
  commit();
  return cost;
}

void Workbench::define(const std::string& name, const data::TypedValue& value) {
  rt::DeviceValue uploaded = upload(*device().device, value.type, value.value);
  host::throwIfInterrupted();
  results_[notebook_.declare(name, value.type)] = {value.type, std::move(uploaded)};
  commit();
}

void Workbench::moveTo(driver::DeviceChoice choice) {
  if (!devices_.contains(choice)) devices_.emplace(choice, OpenDevice{{choice, gpu_}});
  if (choice == choice_) return;
  auto moved = results_;
  for (auto& [id, result] : moved) {
    result.second = transfer(result.first, result.second, *device().device, *devices_.at(choice).device);
  }
  results_ = std::move(moved);
  choice_ = choice;
}

data::TypedValue Workbench::evaluate(std::string_view code, std::string_view summary) {
  checker::Entry entry = notebook_.query(sourceOf(code), summary);
  const size_t shown = entry.module.outputs.size() - entry.results.size();
  if (shown == 0 || entry.module.outputs[shown - 1].name.empty()) data::refuse("`{}` has no value", code);
  const Outcome outcome = run(entry, Aim::SoonestAnswer);
  const rt::Type& type = outcome.outputs[shown - 1].type;
  return {type, download(*device().device, type, outcome.values[shown - 1])};
}

std::string Workbench::typeOf(std::string_view code) { return notebook_.typeOf(sourceOf(code)); }

std::string Workbench::emit(std::string_view code, Stage stage) {
  CompileOptions options = device().processor.aim(options_);
  options.target = Target::Gpu;
  return pipec::emit(notebook_.query(sourceOf(code)).module, stage, options);
}

Source Workbench::sourceOf(std::string_view code) {
  return {.path = fmt::format("<entry {}>", ++entries_), .text = std::string(code)};
}

Workbench::Outcome Workbench::run(checker::Entry& entry, Aim aim) {
  if (aim == Aim::SoonestAnswer && device().device->kind() == "cpu") {
    if (std::optional<Outcome> outcome = tryQuickly(entry)) return *std::move(outcome);
  }
  return execute(compile(std::move(entry.module), options_), entry.inputs, printNow);
}

/// Most entries are over sooner than they could be optimised. One that is not can start again, since a run changes
/// nothing, provided that what it printed was held back.
std::optional<Workbench::Outcome> Workbench::tryQuickly(const checker::Entry& entry) {
  CompileOptions options = options_;
  options.quick = true;
  ir::Extract copy = ir::extract(entry.module, entry.module.body);
  for (uint32_t& input : copy.inputs) input = entry.inputs[input];
  const auto program = compile(std::move(copy.module), options);
  std::string printed;
  try {
    const host::Deadline deadline(kTimeForQuickCode);
    Outcome outcome = execute(program, copy.inputs, [&](const std::string& text) { printed += text; });
    printNow(printed);
    return outcome;
  } catch (const rt::Interrupted&) {
    if (host::interruptIsPending()) throw;
    return std::nullopt;
  } catch (const rt::Error&) {
    printNow(printed);
    throw;
  }
}

std::shared_ptr<const rt::Program> Workbench::compile(ir::Module module, const CompileOptions& options) const {
  const driver::Processor& processor = device().processor;
  return std::make_shared<driver::Program>(processor, build(std::move(module), processor.aim(options)), options);
}

Workbench::Outcome Workbench::execute(const std::shared_ptr<const rt::Program>& program,
                                      const std::vector<checker::ResultId>& inputIds,
                                      const std::function<void(const std::string&)>& print) {
  Outcome outcome{program->plan().outputs};
  rt::Call call(program, device().device);
  for (uint32_t i = 0; i < inputIds.size(); ++i) call.bindings().setValue(i, results_.at(inputIds[i]).second);
  call.machine().stopper = &host::interruptStopper();
  call.setPrinter([&](int32_t output) {
    host::throwIfInterrupted();
    const rt::Type& type = outcome.outputs[output].type;
    print(display("", type, download(*device().device, type, call.takeValue(output))));
  });

  const driver::Stopwatch running;
  call.allowWaits();
  call.start();
  call.finish();
  host::throwIfInterrupted();
  outcome.cost = {.runMs = running.milliseconds(), .launches = call.stats().launches};
  for (uint32_t i = 0; i < outcome.outputs.size(); ++i) {
    outcome.values.push_back(outcome.outputs[i].name.empty() ? rt::DeviceValue() : call.takeValue(i));
  }
  return outcome;
}

void Workbench::commit() {
  const std::set<checker::ResultId> needed = notebook_.commit();
  std::erase_if(results_, [&](const auto& result) { return !needed.contains(result.first); });
}

}  // namespace pipec::cli
