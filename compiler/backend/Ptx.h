// From LLVM IR to PTX.
#pragma once

#include <span>
#include <stdexcept>
#include <string>

#include "compiler/backend/Libdevice.h"
#include "compiler/backend/Unit.h"

namespace pipec::backend {

/// The newest architecture that LLVM knows and a GPU of architecture `arch` can run: 90 is sm_90.
/// Throws `std::invalid_argument` below sm_75.
int supportedArch(int arch);

/// Pointers to shared memory have 32 bits. Throws `std::invalid_argument` unless `arch` is `supportedArch(arch)`.
Unit makeGpuUnit(int arch);

/// Links libdevice, which may throw `MissingToolkit`, and optimises. Loops keep their shape: none is vectorised,
/// and only short ones of constant length are unrolled. Calls that may reach a barrier, a warp operation or inline
/// assembly with side effects are treated as convergent whether or not they are marked so.
/// With `inlinesAll`, not even a rare and long path of libdevice stays a call.
void optimiseForGpu(Unit& unit, bool inlinesAll = false);

/// A kernel that PTX cannot express.
struct TooLargeForGpu : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// In the oldest PTX version that can express the unit. Only instructions flagged `contract` are contracted.
/// May throw `TooLargeForGpu`.
std::string emitPtx(Unit& unit);

/// One file from the PTX of one or more units, whose kernels have different names.
std::string joinPtx(std::span<const std::string> parts);

/// Puts definitions before all others, which need that version of PTX.
void addToPtx(std::string& ptx, std::string_view definitions, std::string_view version);

}  // namespace pipec::backend
