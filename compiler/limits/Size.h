// Amounts of memory, as people write them.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace pipec {

/// `4096`, `64M`, `1.5G`, `2GiB`, in any case and in powers of 1024. Nothing unless it is at least `least` bytes.
std::optional<size_t> parseSize(std::string_view text, size_t least);

/// `512 bytes`, `1.5 GiB`.
std::string formatSize(size_t bytes);

}  // namespace pipec
