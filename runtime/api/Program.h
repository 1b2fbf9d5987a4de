// A loaded program: all that its calls share, none of which changes.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/api/Interface.h"
#include "runtime/machine/Device.h"

namespace pipec::rt {

/// A plan's kernels on a device. Any number of threads may call its functions at once.
struct Loaded {
  std::string kind;
  int32_t gpu;
  std::function<std::shared_ptr<Device>()> openDevice;
  /// For any queue of the same device, which must outlive them.
  std::function<std::shared_ptr<Kernels>(const Device&)> kernelsOn;
};

class Program {
 public:
  static constexpr int32_t kNoLeaf = -1;

  Program(Plan plan, Loaded loaded);
  virtual ~Program() = default;

  const Plan& plan() const { return plan_; }
  const Interface& interface() const { return interface_; }
  const pipec_program_info& info() const { return info_; }
  const Loaded& loaded() const { return loaded_; }

  /// The leaf of a named output that the buffer's column may become, unless there is none or there are several.
  int32_t leafFedBy(Buffer buffer) const { return std::max(leavesFed_[buffer.id], kNoLeaf); }
  std::span<const UpdatedLeaf> updates() const { return updates_; }

 private:
  Plan plan_;
  Interface interface_;
  Loaded loaded_;
  std::vector<int32_t> leavesFed_;
  std::vector<UpdatedLeaf> updates_;
  pipec_program_info info_;
};

}  // namespace pipec::rt

struct pipec_program {
  std::shared_ptr<const pipec::rt::Program> shared;
};
