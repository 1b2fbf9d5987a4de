#include "compiler/limits/Budget.h"

#include <limits>
#include <utility>

namespace pipec::limits {
namespace {

thread_local Budget* current = nullptr;

}  // namespace

Budget::Budget(int64_t steps, std::function<void()> refuse)
    : left_(steps * cost::kStep), refuse_(std::move(refuse)), outer_(std::exchange(current, this)) {}

Budget::~Budget() { current = outer_; }

void spend(int64_t cost, uint64_t times) {
  Budget* const budget = current;
  if (!budget || (budget->left_ -= cost * static_cast<int64_t>(times)) >= 0) return;
  budget->left_ = std::numeric_limits<int64_t>::max();  // Handling the refusal takes work too.
  budget->refuse_();
}

}  // namespace pipec::limits
