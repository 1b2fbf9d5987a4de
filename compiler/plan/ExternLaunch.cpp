// Plans the launch of a script's `extern` kernel. The host passes every argument, so it waits for any that the device
// computes.
#include "compiler/plan/Context.h"

namespace pipec::plan {
namespace {

using Role = ir::Extern::Role;

rt::Buffer bufferFor(Context& c, const ir::Extern::Parameter& parameter, ir::Value argument, bool fills) {
  const rt::Buffer buffer = c.out.newBuffer();
  if (parameter.role == Role::Output) {
    c.out.emit(
        rt::Allocate{buffer, c.homes.wordOf(argument), static_cast<uint32_t>(bytesOf(parameter.type.scalar)), !fills});
  } else {
    c.out.emit(rt::Share{buffer, c.homes.bufferOf(argument)});
    c.out.emit(rt::Detach{buffer, /*onlyToRead=*/parameter.role == Role::Input});
  }
  return buffer;
}

}  // namespace

void Target::planLaunch(Context& c, const ir::Stmt& stmt) {
  const ir::Launch& node = *stmt.as<ir::Launch>();
  ir::Values scalars = stmt.operands;
  llvm::erase_if(scalars, [&](ir::Value value) { return c.module.typeOf(value).stored; });
  c.fetchAll(scalars);
  c.launcher.launch();

  rt::Launch launch{static_cast<uint32_t>(c.out.plan.kernels.size()), c.homes.wordOf(node.grid[0])};
  const auto* result = stmt.results.begin();
  for (const auto [parameter, argument] : llvm::zip_equal(node.callee->parameters, node.arguments)) {
    if (parameter.role == Role::Scalar) {
      launch.arguments.push_back(widen<rt::Argument>(c.homes.wordOf(argument)));
      continue;
    }
    const rt::Buffer buffer = bufferFor(c, parameter, argument, node.fills);
    if (parameter.role != Role::Input) c.homes[*result++].buffer = buffer;
    launch.arguments.emplace_back(rt::BufferField{rt::BufferField::Kind::Address, buffer});
  }

  const auto constant = [&](ir::Value value) { return static_cast<uint32_t>(c.module.constantOf(value).value()); };
  const uint32_t threads = constant(node.block[0]);
  const auto sharedBytes =
      static_cast<uint32_t>(c.module.constantOf(node.shared).value_or(ir::Launch::kMostVaryingBytes));
  launch.block = {threads, c.homes.wordOf(node.shared), 1};
  launch.layers = {c.homes.wordOf(node.grid[1]), c.homes.wordOf(node.grid[2]), constant(node.block[1]),
                   constant(node.block[2])};
  c.out.plan.kernels.push_back({.name = node.callee->code.value().text,
                                .threads = threads * launch.layers->threadsY * launch.layers->threadsZ,
                                .sharedBytes = sharedBytes,
                                .arguments = static_cast<uint32_t>(launch.arguments.size()),
                                .mayFail = false,
                                .isExtern = true});
  c.out.emit(std::move(launch));
}

}  // namespace pipec::plan
