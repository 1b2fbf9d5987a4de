// From the command line to kernels on a device.
#pragma once

#include <memory>

#include "runtime/machine/Device.h"
#include "runtime/plan/Plan.h"
#include "tools/pipec/Options.h"

namespace pipec::cli {

struct Program {
  rt::Plan plan;
  std::unique_ptr<rt::Device> device;
  std::unique_ptr<rt::Kernels> kernels;  ///< After the device, which must outlive them.
  std::optional<Source> script;          ///< Unless it is a compiled file.
};

Source readScript(const Options& options);

/// Compiles the script, or reads the compiled file, for the device asked for. `auto` says which it chose and why.
Program loadProgram(const Options& options);

/// The program's script with other options, for the program's device.
HostProgram compileAgain(const Program& program, CompileOptions options);

/// A device for one program after another.
struct OpenDevice {
  std::unique_ptr<rt::Device> device;
  Target target;
  std::optional<int> arch;  ///< Of a GPU.
  std::string description;
};

OpenDevice openDevice(DeviceChoice choice);

HostProgram compileFor(const OpenDevice& device, ir::Module checked, CompileOptions options);

}  // namespace pipec::cli
