// A loaded program: all that its calls share, none of which changes.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "runtime/api/Interface.h"
#include "runtime/api/Lane.h"

namespace pipec::rt {

class Program {
 public:
  static constexpr int32_t kNoLeaf = -1;

  Program(Plan plan, std::string device, int32_t gpu, LaneMaker makeLane);

  const Plan& plan() const { return plan_; }
  const Interface& interface() const { return interface_; }
  const pipec_program_info& info() const { return info_; }
  std::shared_ptr<Lane> makeLane(void* stream) const { return makeLane_(stream); }

  /// The leaf of a named output that the buffer's column may become, unless there is none or there are several.
  int32_t leafFedBy(Buffer buffer) const { return std::max(leavesFed_[buffer.id], kNoLeaf); }

 private:
  Plan plan_;
  Interface interface_;
  std::string device_;
  LaneMaker makeLane_;
  std::vector<int32_t> leavesFed_;
  pipec_program_info info_;
};

}  // namespace pipec::rt

struct pipec_program {
  std::shared_ptr<const pipec::rt::Program> shared;
};
