#pragma once

namespace pipec::rt {

/// A visitor for `std::visit`, made of lambdas.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace pipec::rt
