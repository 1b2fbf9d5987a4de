// Settles what a script's `extern`s mean on one device.
#pragma once

#include <optional>
#include <string>

#include "compiler/ir/Module.h"

namespace pipec::externs {

/// For a GPU of that architecture, gives each call and launch its code. With none, leaves their bodies in Pipe, and
/// throws `CompileError` for one that has no body.
void bindExterns(ir::Module& module, std::optional<int> arch);

/// Those that a bound module uses, once each.
std::vector<ir::ExternPtr> externsOf(const ir::Module& module);

/// The module's PTX, with all that those need.
std::string withDefinitions(std::string ptx, std::span<const ir::ExternPtr> externs);

}  // namespace pipec::externs
