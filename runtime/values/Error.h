// What the runtime throws. A fault in the compiler or the runtime itself is a `std::logic_error` instead.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace pipec::rt {

/// What a failed check has found.
enum class Fault : uint8_t {
  Run,
  Finding,  ///< By a test of `--debug`. Only the first line of such a message comes before the source line.
  Input,    ///< An input that does not fit its type. Such a message stands alone.
};

class Error : public std::runtime_error {
 public:
  /// Each is the `pipec_status` of its name.
  enum class Kind : uint8_t {
    Script = 1,  ///< The compiler refuses the script. The message is a whole excerpt.
    Call,        ///< A wrong call, or an input that is missing, unreadable or does not fit its type.
    File,        ///< A compiled file that is damaged, or that needs a newer runtime, driver or GPU.
    Device,      ///< No GPU, or a driver call that failed.
    Memory,      ///< The run needs more memory than the device has.
    Run,         ///< One of the script's checks failed. The message is a whole excerpt, with the source line.
    TooSmall,    ///< An output does not fit the caller's buffer.
    Internal,    ///< Only where a status of the C API is thrown again.
  };

  Error(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace pipec::rt
