#include <llvm/ADT/ScopeExit.h>
#include <pipec/compiler.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/devices/host/Interrupt.h"
#include "runtime/api/Call.h"
#include "runtime/host/Buffers.h"
#include "runtime/values/Type.h"
#include "tools/python/native/Blocks.h"
#include "tools/python/native/Functions.h"
#include "tools/python/native/Leaves.h"

namespace pipec::python {
namespace {

/// Where the caller wants a leaf of an output.
enum class Place : char {
  Host,  ///< Copied there from a GPU.
  Gpu,
  Bits,   ///< For a scalar: a float's would not all survive as a Python number.
  Given,  ///< In the caller's own array. It is a number if the host knows that with no wait, and otherwise `None`.
};

/// The memory of an output's column: taken from the call, or a copy on the host.
struct Column {
  static constexpr const char* kName = "pipec.Column";

  Column() = default;
  Column(const Column&) = delete;
  ~Column() { pipec_buffer_release(taken, lastStream); }

  void* data() const { return taken ? pipec_buffer_data(taken) : copy.get(); }

  pipec_buffer* taken = nullptr;
  void* lastStream = nullptr;
  std::shared_ptr<std::byte[]> copy;
  int64_t count = 0;
};

/// An output's leaf, got without the GIL.
struct Fetched {
  Scalar type;
  Word word = 0;
  std::unique_ptr<Column> column;
  bool isInBlock = false;
  bool asBits = false;
  bool isAbsent = false;
  std::optional<int64_t> rows;  ///< Of a width.
};

Object numberOf(Scalar type, Word bits) {
  const Word word = wrapTo(type, bits);
  if (isFloat(type)) return own(PyFloat_FromDouble(decodeFloat(type, word)));
  if (type == Scalar::Bool) return own(PyBool_FromLong(word != 0));
  return own(isSigned(type) ? PyLong_FromLongLong(static_cast<int64_t>(word)) : PyLong_FromUnsignedLongLong(word));
}

Object bytesOf(Word word) { return own(PyBytes_FromStringAndSize(reinterpret_cast<const char*>(&word), sizeof word)); }

/// Otherwise a run is all queued on a GPU at once, after which nothing can stop it, and it can spare the system calls
/// that catch Ctrl-C.
bool canStop(const rt::Program& program) {
  const auto isLoop = [](const rt::Instruction& instruction) { return std::holds_alternative<rt::Loop>(instruction); };
  const rt::Plan& plan = program.plan();
  return program.info().gpu < 0 || program.info().may_wait || plan.rehearsal ||
         std::ranges::any_of(plan.instructions(), isLoop);
}

class Call {
 public:
  static constexpr const char* kName = "pipec.Call";

  Call(PyObject* program, void* stream, PyObject* allocate, bool keepsBlocks, PyObject* show);

  pipec_call* handle() const { return call_.get(); }
  bool canBeStopped() const { return canBeStopped_; }
  Object run(std::string_view places, bool heedsCtrlC, bool waits, PyObject* build);

 private:
  const pipec_leaf_info& describe(int32_t leaf) const;
  bool tryToRun(bool heedsCtrlC, bool waits);
  void requireNoWait(int32_t leaf, Place place) const;
  Fetched fetch(int32_t leaf, Place place);
  Fetched copyToHost(int32_t leaf);
  Object toList(std::vector<Fetched> leaves);
  void print(int32_t output);

  Object programOwner_;
  pipec_program* program_;
  void* stream_;
  Object show_;
  bool canBeStopped_;
  std::vector<int32_t> namedLeaves_;
  /// How many values the run has come to since it last started, and how many have been shown.
  int64_t reached_ = 0;
  int64_t shown_ = 0;
  std::optional<Blocks> blocks_;
  std::unique_ptr<pipec_call, decltype(pipec_call_destroy)*> call_{nullptr, pipec_call_destroy};
};

Call::Call(PyObject* program, void* stream, PyObject* allocate, bool keepsBlocks, PyObject* show)
    : programOwner_(share(program)),
      program_(unbox<Program>(program).handle),
      stream_(stream),
      show_(share(show)),
      canBeStopped_(canStop(*program_->shared)) {
  pipec_call* call = nullptr;
  withoutGil([&] { check(pipec_call_create(program_, stream, &call)); });
  call_.reset(call);
  const auto printer = [](void* self, pipec_call*, int32_t output) {
    withGil([&] { static_cast<Call*>(self)->print(output); });
  };
  check(pipec_set_printer(call, printer, this));
  if (allocate != Py_None) {
    blocks_.emplace(share(allocate), pipec_describe(program_)->gpu, keepsBlocks);
    call->pool().deferTo([this](size_t bytes) {
      if (call_->isRecorded()) blocks_->keepAll();
      return blocks_->lend(bytes);
    });
  }
  for (int32_t i = 0; const pipec_port_info* output = pipec_describe_output(program_, i); ++i) {
    for (int32_t j = 0; *output->name && j < output->leaves; ++j) namedLeaves_.push_back(output->first_leaf + j);
  }
}

const pipec_leaf_info& Call::describe(int32_t leaf) const {
  const pipec_leaf_info* info = pipec_describe_leaf(program_, leaf);
  if (!info) throw std::logic_error("there are more leaves than the program has");
  return *info;
}

Object Call::run(std::string_view places, bool heedsCtrlC, bool waits, PyObject* build) {
  if (places.size() != namedLeaves_.size()) throw std::logic_error("each leaf of an output needs a place");
  // An allocator's library works in the order of the run's stream, so it can make its arrays while the GPU fills them.
  const bool waitsFirst = waits && (heedsCtrlC || !blocks_);
  call_->allowWaits(waits);
  std::vector<Fetched> leaves;
  leaves.reserve(places.size());
  shown_ = 0;
  // A run changes nothing, so it can start again if Python's handler of the signal raises no exception.
  for (bool hasRun = false; !hasRun;) {
    withoutGil([&] {
      hasRun = tryToRun(heedsCtrlC, waitsFirst);
      for (size_t i = 0; hasRun && i < places.size(); ++i) {
        if (!waits) requireNoWait(namedLeaves_[i], static_cast<Place>(places[i]));
        leaves.push_back(fetch(namedLeaves_[i], static_cast<Place>(places[i])));
      }
    });
    throwIfRaised();
    if (!hasRun && PyErr_CheckSignals() != 0) throw Raised();
  }
  Object results(PyObject_CallFunctionObjArgs(build, toList(std::move(leaves)).get(), nullptr));
  if (waits && !call_->isFinished()) withoutGil([&] { check(pipec_finish(call_.get())); });
  return own(results.release());
}

/// False if Ctrl-C stopped it. The signal then goes on to the handler that it was meant for.
bool Call::tryToRun(bool heedsCtrlC, bool waits) {
  std::optional<host::InterruptCatcher> catcher;
  if (heedsCtrlC) catcher.emplace();
  if (!heedsCtrlC || !host::InterruptCatcher::replacesHandler()) catcher.reset();
  call_->machine().stopper = catcher ? &host::interruptStopper() : nullptr;
  reached_ = 0;
  pipec_status status = pipec_start(call_.get());
  if (status == PIPEC_OK && waits) status = pipec_finish(call_.get());
  catcher.reset();
  if (heedsCtrlC && host::interruptIsPending()) {
    host::clearInterrupt();
    std::raise(SIGINT);
    return status == PIPEC_OK;
  }
  check(status);
  return true;
}

void Call::requireNoWait(int32_t leaf, Place place) const {
  const pipec_leaf_info& info = describe(leaf);
  const auto refuse = [&](const std::string& complaint) {
    const std::string output = call_->program().interface().describe(leaf);
    throw rt::Error(rt::Error::Kind::Call, "with wait=False, " + output + ' ' + complaint);
  };
  if (place == Place::Given) {
    if (call_->mayBeCut(leaf)) refuse("needs room for the longest that it could be, such as a filter's whole input");
  } else if (info.role == PIPEC_SCALAR || info.role == PIPEC_OFFSETS ||
             (!rt::isColumn(info) && !call_->knownWord(leaf))) {
    refuse("is not known when the call returns; give the output an array in `out`");
  } else if (rt::isColumn(info) && pipec_describe(program_)->gpu >= 0 && place == Place::Host) {
    refuse("cannot be copied to the host; give it an array in `out`, or ask for arrays on the GPU");
  }
}

Fetched Call::fetch(int32_t leaf, Place place) {
  const pipec_leaf_info& info = describe(leaf);
  if (place == Place::Given) {
    const std::optional<Word> word = call_->knownWord(leaf);
    return {.type = static_cast<Scalar>(info.type), .word = word.value_or(0), .isAbsent = !word};
  }
  const bool isOnGpu = pipec_describe(program_)->gpu >= 0;
  if (!rt::isColumn(info) || (isOnGpu && place == Place::Host)) {
    Fetched fetched = copyToHost(leaf);
    fetched.asBits = place == Place::Bits;
    return fetched;
  }
  auto column = std::make_unique<Column>();
  column->lastStream = stream_;
  check(pipec_count(call_.get(), leaf, &column->count));
  check(pipec_take(call_.get(), leaf, &column->taken));
  return {.type = static_cast<Scalar>(info.type), .column = std::move(column), .isInBlock = blocks_.has_value()};
}

Fetched Call::copyToHost(int32_t leaf) {
  const pipec_leaf_info& info = describe(leaf);
  Fetched fetched{.type = static_cast<Scalar>(info.type)};
  if (!rt::isColumn(info)) {
    if (info.role == PIPEC_WIDTH) fetched.rows = call_->itemsUnder(info.parent);
    if (const std::optional<Word> known = call_->knownWord(leaf); known && info.role != PIPEC_SCALAR) {
      fetched.word = *known;
    } else {
      check(pipec_read(call_.get(), leaf, &fetched.word, 1));
    }
    return fetched;
  }
  Column& column = *(fetched.column = std::make_unique<Column>());
  check(pipec_count(call_.get(), leaf, &column.count));
  if (std::optional<rt::HostColumn>& gathered = call_->adopted(leaf); gathered && column.count > 0) {
    column.copy = {std::exchange(gathered->owner, nullptr), const_cast<std::byte*>(gathered->data)};
    return fetched;
  }
  column.copy = host::allocateBytes(column.count * info.item_bytes);
  check(pipec_read(call_.get(), leaf, column.copy.get(), column.count));
  return fetched;
}

Object Call::toList(std::vector<Fetched> leaves) {
  Object list = own(PyList_New(0));
  for (auto& [type, word, column, isInBlock, asBits, isAbsent, rows] : leaves) {
    if (isAbsent) {
      append(list, share(Py_None));
    } else if (rows) {
      append(list, build("LL", static_cast<long long>(*rows), static_cast<long long>(word)));
    } else if (!column) {
      append(list, asBits ? bytesOf(word) : numberOf(type, word));
    } else if (isInBlock) {
      append(list, blocks_->locate(column->data(), column->count));
    } else {
      const unsigned long long address = reinterpret_cast<uintptr_t>(column->data());
      const long long count = column->count;
      append(list, build("OKL", box(std::move(column)).get(), address, count));
    }
  }
  return list;
}

void Call::print(int32_t output) {
  throwIfRaised();
  if (++reached_ <= shown_) return;
  shown_ = reached_;
  const pipec_port_info* port = pipec_describe_output(program_, output);
  std::vector<Fetched> leaves;
  leaves.reserve(port->leaves);
  for (int32_t i = 0; i < port->leaves; ++i) leaves.push_back(copyToHost(port->first_leaf + i));
  own(PyObject_CallFunction(show_.get(), "iO", output, toList(std::move(leaves)).get()));
}

}  // namespace

Object createCall(PyObject* arguments) {
  PyObject* program = nullptr;
  unsigned long long stream = 0;
  PyObject* allocate = nullptr;
  PyObject* show = nullptr;
  int keepsBlocks = 0;
  unpack(arguments, "OKOpO", &program, &stream, &allocate, &keepsBlocks, &show);
  return box(std::make_unique<Call>(program, reinterpret_cast<void*>(stream), allocate, keepsBlocks != 0, show));
}

Object run(PyObject* arguments) {
  PyObject* capsule = nullptr;
  PyObject* leaves = nullptr;
  PyObject* places = nullptr;
  PyObject* build = nullptr;
  int heedsCtrlC = 0;
  Py_ssize_t memoryLimit = 0;
  int waits = 1;
  unpack(arguments, "OOSO|pnp", &capsule, &leaves, &places, &build, &heedsCtrlC, &memoryLimit, &waits);
  Call& call = unbox<Call>(capsule);
  check(pipec_set_memory_limit(call.handle(), memoryLimit));
  PyList_Check(leaves) ? Leaves(leaves).bindTo(call.handle()) : unbox<Leaves>(leaves).bindTo(call.handle());
  return call.run(bytesIn(places), heedsCtrlC != 0 && (call.canBeStopped() || memoryLimit > 0), waits != 0, build);
}

Object noteShared(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  unbox<Column>(capsule).lastStream = PIPEC_ANY_STREAM;
  return share(Py_None);
}

Object finish(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  pipec_call* call = unbox<Call>(capsule).handle();
  withoutGil([&] {
    rt::Device& device = *call->device();
    device.moveTo(nullptr);
    const llvm::scope_exit back([&] { device.moveTo(call->stream()); });
    call->machine().noteWork();
    try {
      call->machine().finish();
    } catch (const rt::Error&) {
      // The failure is being cleared, on a stream that later runs do not follow.
      device.finish();
      throw;
    }
  });
  return share(Py_None);
}

Object isRecorded(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  return own(PyBool_FromLong(unbox<Call>(capsule).handle()->isRecorded()));
}

Object stats(PyObject* arguments) {
  PyObject* capsule = nullptr;
  unpack(arguments, "O", &capsule);
  const auto [launches, hostSyncs, tempBytes, chunks] = *pipec_stats(unbox<Call>(capsule).handle());
  return build("{slslslsl}", "launches", launches, "host_syncs", hostSyncs, "temp_bytes", tempBytes, "chunks", chunks);
}

}  // namespace pipec::python
