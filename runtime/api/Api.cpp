// The functions of pipec/runtime.h, which only check their pointers and catch what is thrown.
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "runtime/api/Call.h"
#include "runtime/api/Errors.h"
#include "runtime/api/Gpu.h"
#include "runtime/plan/PlanText.h"

using namespace pipec::rt;

namespace {

template <typename Object>
Object& required(Object* pointer, const char* name) {
  if (!pointer) throw Error(Error::Kind::Call, std::string("`") + name + "` is null");
  return *pointer;
}

/// Leaves null in `*handle` unless `make` succeeds.
template <typename Handle, typename Make>
pipec_status create(Handle** handle, const char* name, Make make) {
  return guarded([&] {
    required(handle, name) = nullptr;
    *handle = make();
  });
}

template <typename Work>
pipec_status onCall(pipec_call* call, Work work) {
  return guarded([&] { work(required(call, "call")); });
}

Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

std::string readFile(const char* path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path, "rbe"), std::fclose);
  std::string text;
  std::array<char, 4096> piece;
  while (const size_t bytes = file ? std::fread(piece.data(), 1, piece.size(), file.get()) : 0) {
    text.append(piece.data(), bytes);
  }
  if (file && !std::ferror(file.get())) return text;
  const char* reason = std::strerror(errno);
  throw Error(Error::Kind::File, std::string("cannot read ") + path + ": " + reason);
}

pipec_program* load(std::string file, int32_t gpu) {
  // The size of a string literal counts its terminator.
  if (file.ends_with('\0')) file.pop_back();
  Plan plan = extractPlan(file);
  Loaded loaded = Gpu(gpu).load(file, plan.kernels);
  return new pipec_program{std::make_shared<Program>(std::move(plan), std::move(loaded))};
}

template <typename Info>
const Info* describe(const pipec_program* program, std::span<const Info> (Interface::*list)() const, int32_t number) {
  if (!program) return nullptr;
  const std::span<const Info> infos = (program->shared->interface().*list)();
  return number >= 0 && number < std::ssize(infos) ? &infos[number] : nullptr;
}

int32_t find(const pipec_program* program, const char* path, bool output) {
  if (!program || !path || *path == '\0') return -1;
  const Interface& interface = program->shared->interface();
  for (int32_t leaf = 0; leaf < std::ssize(interface.leaves()); ++leaf) {
    const bool isOutput = leaf >= interface.firstOutputLeaf();
    if (isOutput == output && std::strcmp(interface.leaves()[leaf].path, path) == 0) return leaf;
  }
  return -1;
}

/// The legacy default stream has two names. The per-thread one is a different stream on each thread.
bool isSameStream(void* a, void* b) {
  constexpr Address kLegacy = 1, kPerThread = 2;
  return std::max(addressOf(a), kLegacy) == std::max(addressOf(b), kLegacy) && addressOf(a) != kPerThread;
}

}  // namespace

const char* pipec_version() { return PIPEC_VERSION; }

pipec_status pipec_load_file(const char* path, int32_t gpu, pipec_program** program) {
  return create(program, "program", [&] { return load(readFile(&required(path, "path")), gpu); });
}

pipec_status pipec_load_memory(const void* file, size_t bytes, int32_t gpu, pipec_program** program) {
  return create(program, "program",
                [&] { return load({&required(static_cast<const char*>(file), "file"), bytes}, gpu); });
}

void pipec_program_destroy(pipec_program* program) { delete program; }

const pipec_program_info* pipec_describe(const pipec_program* program) {
  return program ? &program->shared->info() : nullptr;
}

const pipec_port_info* pipec_describe_input(const pipec_program* program, int32_t input) {
  return describe(program, &Interface::inputs, input);
}

const pipec_port_info* pipec_describe_output(const pipec_program* program, int32_t output) {
  return describe(program, &Interface::outputs, output);
}

const pipec_leaf_info* pipec_describe_leaf(const pipec_program* program, int32_t leaf) {
  return describe(program, &Interface::leaves, leaf);
}

int32_t pipec_find_input(const pipec_program* program, const char* path) { return find(program, path, false); }

int32_t pipec_find_output(const pipec_program* program, const char* path) { return find(program, path, true); }

pipec_status pipec_call_create(pipec_program* program, void* stream, pipec_call** call) {
  return create(call, "call", [&] { return new pipec_call(required(program, "program").shared, stream); });
}

void pipec_call_destroy(pipec_call* call) { delete call; }

pipec_status pipec_expect_signature(const pipec_call* call, uint64_t signature) {
  return guarded([&] {
    if (required(call, "call").program().info().signature == signature) return;
    throw Error(Error::Kind::Call, "the program's inputs and outputs are not those that the header was made for");
  });
}

pipec_status pipec_reset(pipec_call* call) {
  return onCall(call, [](Call& self) { self.bindings().reset(); });
}

pipec_status pipec_set_scalar(pipec_call* call, int32_t leaf, const void* value) {
  return onCall(call, [&](Call& self) { self.bindings().setScalar(leaf, value); });
}

pipec_status pipec_set_input(pipec_call* call, int32_t leaf, const void* data, int64_t count, int64_t stride,
                             uint32_t flags) {
  return onCall(call, [&](Call& self) { self.bindings().setInput(leaf, {addressOf(data), count, stride}, flags); });
}

pipec_status pipec_set_array(pipec_call* call, int32_t leaf, const void* data, int32_t rank, const int64_t* shape,
                             const int64_t* strides, uint32_t flags) {
  return onCall(call, [&](Call& self) {
    const std::span extents(&required(shape, "shape"), std::max(rank, 0));
    self.bindings().setArray(leaf, addressOf(data), extents, strides, flags);
  });
}

pipec_status pipec_set_output(pipec_call* call, int32_t leaf, void* data, int64_t capacity, int64_t stride,
                              uint32_t flags) {
  return onCall(call, [&](Call& self) { self.bindings().setOutput(leaf, {addressOf(data), capacity, stride}, flags); });
}

pipec_status pipec_set_printer(pipec_call* call, pipec_printer printer, void* user) {
  return onCall(call, [&](Call& self) {
    if (!printer) return self.setPrinter(nullptr);
    self.setPrinter([=](int32_t output) { printer(user, call, output); });
  });
}

pipec_status pipec_temp_bytes(pipec_call* call, size_t* bytes) {
  return onCall(call, [&](Call& self) { required(bytes, "bytes") = self.tempBytes(); });
}

pipec_status pipec_set_temp(pipec_call* call, void* block, size_t bytes) {
  return onCall(call, [&](Call& self) { self.setTemp(block ? TempBlock{addressOf(block), bytes} : TempSource{}); });
}

pipec_status pipec_set_allocator(pipec_call* call, pipec_allocate allocate, pipec_deallocate deallocate, void* user) {
  return onCall(call, [&](Call& self) {
    self.setTemp(allocate ? Allocator{allocate, &required(deallocate, "deallocate"), user, self.stream()}
                          : TempSource{});
  });
}

pipec_status pipec_start(pipec_call* call) {
  return onCall(call, [](Call& self) { self.start(); });
}

pipec_status pipec_finish(pipec_call* call) {
  return onCall(call, [](Call& self) { self.finish(); });
}

pipec_status pipec_count(pipec_call* call, int32_t leaf, int64_t* count) {
  return onCall(call, [&](Call& self) { required(count, "count") = self.count(leaf); });
}

pipec_status pipec_read(pipec_call* call, int32_t leaf, void* to, int64_t capacity) {
  return onCall(call, [&](Call& self) { self.read(leaf, to, capacity); });
}

pipec_status pipec_take(pipec_call* call, int32_t leaf, pipec_buffer** buffer) {
  return create(buffer, "buffer", [&] { return required(call, "call").take(leaf).release(); });
}

void* pipec_buffer_data(const pipec_buffer* buffer) {
  return buffer ? reinterpret_cast<void*>(buffer->column.address) : nullptr;
}

void pipec_buffer_release(pipec_buffer* buffer, void* stream) {
  if (!buffer) return;
  const bool isOnGpu = buffer->device->kind() == "gpu";
  if (isOnGpu && buffer->isFromPool && !isSameStream(stream, buffer->stream)) retire(buffer->column.owner);
  delete buffer;
}

const pipec_run_stats* pipec_stats(pipec_call* call) { return call ? &call->stats() : nullptr; }
