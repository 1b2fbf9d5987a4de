#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tools/data/files/Refusal.h"

namespace pipec::cli {

/// The position of one of a plan's inputs or outputs. `role` is `input` or `output`.
template <typename Declaration>
size_t findDeclared(const std::vector<Declaration>& declared, const std::string& name, std::string_view role) {
  auto found = std::ranges::find(declared, name, &Declaration::name);
  if (found != declared.end()) return found - declared.begin();
  std::vector<std::string> names;
  for (const Declaration& other : declared) {
    if (!other.name.empty()) names.push_back('`' + other.name + '`');
  }
  if (names.empty()) data::refuse("the script has no {} `{}`, nor any other", role, name);
  data::refuse("the script has no {} `{}`, only {}", role, name, fmt::join(names, ", "));
}

}  // namespace pipec::cli
