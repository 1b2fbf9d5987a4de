// A plan is the host's share of a compiled script: sizes, allocations, launches and top-level control flow.
#pragma once

#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <variant>
#include <vector>

#include "runtime/values/Error.h"
#include "runtime/values/Type.h"

namespace pipec::rt {

/// A word on the host. Registers start at zero and may be assigned again.
struct Register {
  uint32_t id;
  auto operator<=>(const Register&) const = default;
};

/// Names a column in device memory. Several may share one; it is released when the last lets go.
struct Buffer {
  uint32_t id;
  auto operator<=>(const Buffer&) const = default;
};

/// A word of the frame: the one block of device memory that holds a run's scalars. It starts as zero and lasts
/// from run to run, so a run must leave zero in each slot that it reads before it writes.
struct Slot {
  uint32_t id;
  auto operator<=>(const Slot&) const = default;
};

/// The first kernel thread to fail a check sets this slot to its site's index plus one, and the next ones to the
/// values.
constexpr Slot kFailureSlot{0};
/// These stay as they are until the host has reported the failure.
constexpr uint32_t kReservedSlots = 5;

/// Names a list of instructions. At most one instruction names each, so they form a tree.
struct Body {
  uint32_t id;
};

using Operand = std::variant<int64_t, Register>;

/// Arithmetic wraps. `Div` and `Mod` round down, and like `UDiv` give 0 for a divisor of 0. Comparisons give 0 or 1.
/// `Move` takes one operand, `Select` three (the second if the first is not zero, else the third), the others two.
enum class Arithmetic : uint8_t { Move, Add, Sub, Mul, Div, Mod, UDiv, Min, Max, And, Or, Xor, Eq, Lt, ULt, Select };

Word apply(Arithmetic op, Word a, Word b, Word c);

struct Compute {
  Register result;
  Arithmetic op;
  std::vector<Operand> operands;
};

/// A dense column of `count` items, or of none if that is negative.
struct Allocate {
  Buffer result;
  Operand count;
  uint32_t itemBytes;
  bool zeroed;
};

/// Lets go of the column, if any. Assigning a buffer lets go of its old column too.
struct Free {
  Buffer buffer;
};

/// Makes `result` name the same column as `source`.
struct Share {
  Buffer result;
  Buffer source;
};

/// Makes the column dense and this buffer's alone, so that a kernel may write it: copies it if it is shared or an
/// input.
struct Detach {
  Buffer buffer;
  bool onlyToRead = false;  ///< If so, it is copied only if it is not dense and 16-byte aligned.
};

/// How many items the column has room for.
struct Capacity {
  Register result;
  Buffer buffer;
};

/// How many blocks of a kernel, of the size that it declares, the device runs at once.
struct Residency {
  Register result;
  uint32_t kernel;
};

/// A word that a kernel receives about a buffer. The stride is in bytes.
struct BufferField {
  enum class Kind : uint8_t { Address, Capacity, Stride };
  Kind kind;
  Buffer buffer;
  auto operator<=>(const BufferField&) const = default;
};

using Argument = std::variant<int64_t, Register, BufferField>;

/// The kernel receives the frame's address, then the arguments. Nothing is launched if the grid is empty.
struct Launch {
  /// For a kernel that takes blocks of any size up to the one that it declares.
  struct Block {
    Operand threads;
    Operand sharedBytes;
    Operand crew;  ///< So many blocks wait for each other, which is no more than the device runs at once.
  };

  /// The other two dimensions of the grid and of a block, whose first are `blocks` and the block's `threads`.
  struct Layers {
    Operand blocksY, blocksZ;
    uint32_t threadsY, threadsZ;
  };

  uint32_t kernel;
  Operand blocks;
  std::vector<Argument> arguments;
  std::optional<Block> block = {};
  std::optional<Layers> layers = {};
};

/// Waits for the device, and ends the run if a kernel has failed. Reads with no launch between them share one wait.
struct Read {
  Register result;
  Slot slot;
  bool isOptional = false;  ///< Whether only a run with `Patience` comes to it.
};

/// 1 if the run may wait for the device merely to save memory, and otherwise 0.
struct Patience {
  Register result;
};

/// Ends the run with this site's error if `condition` is zero, unless a kernel launched earlier has failed.
struct Require {
  Operand condition;
  uint32_t site;
  std::vector<Operand> values;
};

/// Runs `then` if the condition is not zero, and `otherwise` if it is.
struct If {
  Operand condition;
  Body then;
  Body otherwise;
};

/// Runs the body, and again for as long as that leaves `again` other than zero.
struct Loop {
  Body body;
  Operand again;
  /// A kernel that can take over any round of it, or of a loop inside it. Residence.h says how.
  std::optional<uint32_t> resident = {};
  std::vector<uint32_t> copiedKernels = {};  ///< Those whose launches that one can run.
};

/// Where a leaf of an output is: a column in a buffer, a word anywhere else.
using Place = std::variant<int64_t, Register, Slot, Buffer>;

/// Hands over an output. A named one is kept until the run ends, so its slots must not change again; one without a
/// name is printed at once, any number of times.
struct Deliver {
  uint32_t output;
  std::vector<Place> leaves;
};

/// The address, aligned to its size, at which the caller wants a scalar leaf of a named output, or else 0. A kernel
/// must then write it there.
struct Destination {
  Register result;
  uint32_t output;
  uint32_t leaf;
};

using Instruction = std::variant<Compute, Allocate, Free, Share, Detach, Capacity, Residency, Launch, Read, Patience,
                                 Require, If, Loop, Deliver, Destination>;
using Instructions = std::vector<Instruction>;

struct Input {
  std::string name;
  Type type;
  std::vector<std::variant<Register, Buffer>> leaves;
  /// Of an input with a default: set to 1 if the caller supplies it. If not, its words are zero and its columns empty.
  std::optional<Register> supplied;
};

struct Output {
  std::string name;
  Type type;
};

/// A place in a script where a run can fail.
struct Site {
  std::string file;
  uint32_t line;
  uint32_t column;         ///< In characters, from 1.
  uint32_t width;          ///< In characters, within the line.
  std::string sourceLine;  ///< Carried along so that a compiled file needs no script beside it.
  std::string message;     ///< The nth `{}` stands for the nth value; any beyond the values is plain text.
  std::vector<Scalar> values;
  Fault fault = Fault::Run;
};

struct Kernel {
  struct Line {
    std::string file;
    uint32_t number;
  };

  std::string name;
  uint32_t threads;      ///< Per block.
  uint32_t sharedBytes;  ///< Dynamic shared memory per block.
  uint32_t arguments;    ///< Not counting the frame.
  bool mayFail = true;
  bool waitsItself = false;  ///< For the work before it, so that it may be started before that has ended.
  bool isExtern = false;     ///< Whether the script has taken it from a file of CUDA or PTX.
  std::vector<Line> lines;   ///< Under `--debug`: where in the script it comes from.
};

/// Lets the column of `result` lie just where that of an input does. One kernel makes each of its items from the item
/// at that place, and nothing reads the input afterwards. By then the run can fail no check, and is sure to end.
struct Update {
  Buffer result;
  Buffer input;
};

struct Plan {
  static constexpr Body kMain{0};

  uint32_t registers = 0;
  uint32_t buffers = 0;
  uint32_t slots = kReservedSlots;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  std::vector<Site> sites;
  std::vector<Kernel> kernels;
  std::vector<Update> updates;
  std::vector<Instructions> bodies = std::vector<Instructions>(1);
  /// Under `--debug`: runs the tests before `kMain`, and changes nothing that the script reads. A failure in it that is
  /// no finding only ends it. A plan that has one waits after each launch, and logs those of `kMain`.
  std::optional<Body> rehearsal;

  Instructions& operator[](Body body) { return bodies[body.id]; }
  const Instructions& operator[](Body body) const { return bodies[body.id]; }
  Body add(Instructions body = {}) {
    bodies.push_back(std::move(body));
    return {static_cast<uint32_t>(bodies.size() - 1)};
  }
  /// Of all the bodies, and so not in the order in which they run.
  auto instructions() const { return std::views::join(bodies); }
};

}  // namespace pipec::rt
