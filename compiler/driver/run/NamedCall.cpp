#include "compiler/driver/run/NamedCall.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

namespace pipec::driver {

NamedCall::NamedCall(const Job& job, std::shared_ptr<const rt::Program> program, const NamedValues& shared,
                     pipec_run_stats& totals)
    : job_(job), shared_(shared), totals_(totals), call_(std::move(program), job.device) {
  call_.machine().stopper = job.stopper;
  call_.setPrinter([this](int32_t output) {
    const rt::Type& type = plan().outputs[output].type;
    job_.outputs.print(type, download(*job_.device, type, call_.takeValue(output)));
  });
}

const rt::Input* NamedCall::findInput(const std::string& name) const {
  const auto found = std::ranges::find(plan().inputs, name, &rt::Input::name);
  return found == plan().inputs.end() ? nullptr : &*found;
}

NamedValues NamedCall::run(const NamedValues& own) {
  // The inputs' memory is free for other uses as soon as the caller lets go of it.
  const llvm::scope_exit letGo([&] { call_.bindings().reset(); });
  for (uint32_t i = 0; i < plan().inputs.size(); ++i) {
    const std::string& name = plan().inputs[i].name;
    const NamedValues& values = own.contains(name) ? own : shared_;
    if (const auto found = values.find(name); found != values.end()) call_.bindings().setValue(i, found->second);
  }
  call_.allowWaits();
  call_.start();
  call_.finish();
  const pipec_run_stats& stats = call_.stats();
  totals_.launches += stats.launches;
  totals_.host_syncs += stats.host_syncs;
  totals_.temp_bytes = std::max(totals_.temp_bytes, stats.temp_bytes);
  NamedValues outputs;
  for (uint32_t i = 0; i < plan().outputs.size(); ++i) {
    if (!plan().outputs[i].name.empty()) outputs[plan().outputs[i].name] = call_.takeValue(i);
  }
  return outputs;
}

rt::HostValue NamedCall::fetch(const std::string& name, const NamedValues& results) const {
  const auto typeIn = [&](const rt::Plan& own) {
    return std::ranges::find(own.outputs, name, &rt::Output::name)->type;
  };
  rt::HostValue value = download(*job_.device, typeIn(plan()), results.at(name));
  // A part gives offsets where the whole has an implied width.
  for (const auto [leaf, wanted] : llvm::zip(value, leavesOf(typeIn(job_.program->plan())))) {
    const auto* offsets = std::get_if<rt::HostColumn>(&leaf);
    if (offsets && !wanted.column) leaf = offsets->at(std::min<int64_t>(offsets->count - 1, 1), Scalar::I64);
  }
  return value;
}

void NamedCall::deliver(const NamedValues& results) const {
  for (const rt::Output& output : plan().outputs) {
    if (!output.name.empty()) job_.outputs.set(output.name, fetch(output.name, results));
  }
}

}  // namespace pipec::driver
