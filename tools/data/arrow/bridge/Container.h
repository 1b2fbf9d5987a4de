#pragma once

#include <cstdint>

namespace pipec::data {

/// The kinds of file that Arrow's library reads and writes. Either form of IPC is read as the other is.
enum class Container : uint8_t { Parquet, IpcFile, IpcStream };

}  // namespace pipec::data
