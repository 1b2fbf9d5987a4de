// Runs one part of a split script, whose inputs and outputs go by name.
#pragma once

#include <map>
#include <string>

#include "compiler/stages/Compiler.h"
#include "runtime/machine/Interpreter.h"

namespace pipec::stream {

using NamedValues = std::map<std::string, rt::DeviceValue>;

class PartRunner {
 public:
  /// `shared` has the inputs that all runs have in common, and `totals` is added to. All must outlive it.
  PartRunner(const HostProgram& part, rt::Device& device, const NamedValues& shared, rt::Stats& totals,
             rt::Interpreter::Printer printer = {});

  const rt::Plan& plan() const { return plan_; }
  const rt::Input* findInput(const std::string& name) const;

  /// Takes only the inputs that the part declares, and waits for its named outputs.
  NamedValues run(const NamedValues& own);

 private:
  const rt::Plan& plan_;
  const NamedValues& shared_;
  rt::Stats& totals_;
  rt::Interpreter interpreter_;
};

}  // namespace pipec::stream
