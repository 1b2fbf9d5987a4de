// The share of a plan's loop that a resident kernel can run, and what that names.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "runtime/plan/Residence.h"

namespace pipec::codegen {

class Reach {
 public:
  Reach(const rt::Plan& plan, const rt::Loop& loop, std::function<bool(uint32_t kernel)> canRun);

  /// Whether every way through the body comes to something that only the host can do. Such an arm is left to it whole.
  bool isBlocked(rt::Body body) const;
  /// The buffers that the loop may make name one column with this one, which is not among them.
  std::vector<rt::Buffer> aliasesOf(rt::Buffer buffer) const;

  std::set<uint32_t> kernels;
  std::set<rt::Register> registers;
  std::set<rt::Buffer> buffers;
  bool waits = false;   ///< In a round that may be repeated.
  bool isWhole = true;  ///< Whether nothing is left to the host.

 private:
  void add(const rt::Loop& loop);
  void add(rt::Body body);
  template <class... Parts>
  void name(const Parts&... parts);

  const rt::Plan& plan_;
  std::function<bool(uint32_t)> canRun_;
  std::multimap<rt::Buffer, rt::Buffer> shares_;  ///< Both ways.
  bool repeats_ = false;
  mutable std::map<uint32_t, bool> blocked_;
};

}  // namespace pipec::codegen
