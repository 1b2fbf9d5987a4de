// Where NVIDIA's files are. They come with a CUDA toolkit, with its wheels, or from tools/dev.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/values/Error.h"

namespace pipec::backend {

/// The message says how to get what is missing.
struct MissingToolkit : rt::Error {
  explicit MissingToolkit(const std::string& message) : Error(Kind::File, message) {}
};

/// The folders that are laid out as a toolkit is, or as a part of one, in the order of preference. Some may not exist.
std::vector<std::filesystem::path> toolkits();

/// Adds a last one, for an installation that knows where its own is.
void offerToolkit(std::string folder);

/// The file that the environment variable names, or else the first of those in any toolkit. Empty if there is none.
std::string findInToolkits(const char* variable, std::initializer_list<std::string_view> places);

}  // namespace pipec::backend
