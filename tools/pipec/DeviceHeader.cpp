#include "tools/pipec/DeviceHeader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <set>

#include "tools/pipec/CNames.h"

namespace pipec::cli {
namespace {

using ir::Export;

/// In the order of `Scalar`. NVRTC has no <cstdint>.
constexpr std::array<std::string_view, 13> kTypes{
    "bool",     "signed char",        "short",  "int",           "long long", "unsigned char", "unsigned short",
    "unsigned", "unsigned long long", "__half", "__nv_bfloat16", "float",     "double"};

std::string fieldName(const rt::Type& type, size_t field) {
  return type.names.empty() ? fmt::format("_{}", field) : identifierOf(type.names[field]);
}

class Writer {
 public:
  void add(const DeviceFunction& function) {
    declared_ = &function.declared;
    const std::string name = identifierOf(declared_->name);
    const rt::Type& result = declared_->module.outputs[0].type;
    std::vector<std::string> parameters;
    Copies in{2}, out;
    for (const ir::Module::Port& port : declared_->module.inputs) {
      const std::string own = port.name == "_" ? fmt::format("pipe_{}", parameters.size()) : identifierOf(port.name);
      parameters.push_back("const " + declare(port.type, own, name + '_' + own, /*byReference=*/true));
      list(port.type, {own}, in);
    }
    // An array cannot be returned.
    const std::string holder = declare(result, "pipe_result", name + "_result", result.isArray());
    if (result.isArray()) parameters.push_back(holder);
    list(result, {"pipe_result"}, out);

    if (declared_->threads > 1) {
      parameters.emplace_back(function.sharedBytes > 0 ? "void* pipe_shared" : "void* pipe_shared = nullptr");
      text_ += fmt::format("constexpr int {0}_threads = {1};\nconstexpr int {0}_shared_bytes = {2};\n", name,
                           declared_->threads, function.sharedBytes);
    }
    text_ +=
        fmt::format("__device__ __forceinline__ {} {}({}) {{\n",
                    result.isArray() ? "void" : typeName(result, name + "_result"), name, fmt::join(parameters, ", "));
    addBody(function, in, out);
    text_ += result.isArray() ? copiesOf(out, false)
                              : fmt::format("  {};\n{}  return pipe_result;\n", holder, copiesOf(out, false));
    text_ += "}\n\n";
  }

  std::string finish(const std::string& stem, int arch) const {
    std::string includes;
    if (scalars_.contains(Scalar::F16)) includes += "#include <cuda_fp16.h>\n";
    if (scalars_.contains(Scalar::BF16)) includes += "#include <cuda_bf16.h>\n";
    return fmt::format(
        "// Made by `pipec compile --device-header`, for nvcc and NVRTC.\n#pragma once\n\n"
        "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < {0}0\n#error \"this header is for sm_{0} and later; see "
        "--arch\"\n#endif\n"
        "{1}\nnamespace pipec::{2} {{\n\n{3}}}  // namespace pipec::{2}\n",
        arch, includes, identifierOf(wordsOf(stem)), text_);
  }

 private:
  /// The numbers of some values, as C++ names them, each with its first word.
  struct Copies {
    struct Copy {
      std::string place;
      int64_t word, bytes;
    };

    int64_t words = 0;
    std::vector<Copy> list = {};
  };

  int64_t itemsOf(const rt::Type& array) const {
    return Export::itemsPerThread(array.fixedLength().value(), declared_->threads);
  }

  /// In the order of `codegen::heldScalarsOf`. `places` all have that type.
  void list(const rt::Type& type, const std::vector<std::string>& places, Copies& copies) const {
    if (type.kind == rt::Type::Kind::Scalar) {
      const int64_t bytes = bytesOf(type.scalar);
      for (const std::string& place : places)
        copies.list.push_back({place, std::exchange(copies.words, copies.words + ((bytes + 3) / 4)), bytes});
    }
    for (size_t field = 0; field < type.parts.size(); ++field) {
      std::vector<std::string> parts;
      for (int64_t i = 0; i < (type.isArray() ? itemsOf(type) : std::ssize(places)); ++i)
        parts.push_back(type.isArray() ? fmt::format("{}[{}]", places[0], i)
                                       : places[i] + '.' + fieldName(type, field));
      list(type.parts[field], parts, copies);
    }
  }

  static std::string copiesOf(const Copies& copies, bool areArguments) {
    std::string text;
    for (const auto& [place, word, bytes] : copies.list) {
      text += areArguments ? fmt::format("  ::memcpy(&pipe_in[{}], &{}, {});\n", word, place, bytes)
                           : fmt::format("  ::memcpy(&{}, &pipe_out[{}], {});\n", place, word, bytes);
    }
    return text;
  }

  void addBody(const DeviceFunction& function, const Copies& in, const Copies& out) {
    const int64_t threads = declared_->threads;
    text_ += fmt::format("  unsigned pipe_in[{}] = {{}}, pipe_out[{}];\n", in.words, out.words);
    if (threads > Export::kWarp)
      text_ += fmt::format("  if (::blockDim.x * ::blockDim.y * ::blockDim.z != {}) __trap();\n", threads);
    if (threads > 1) {
      text_ += fmt::format(
          "  pipe_in[0] = (::threadIdx.x + ::blockDim.x * (::threadIdx.y + ::blockDim.y * ::threadIdx.z)){};\n",
          threads == Export::kWarp ? " % 32" : "");
      text_ += "  pipe_in[1] = static_cast<unsigned>(__cvta_generic_to_shared(pipe_shared));\n";
    }
    text_ += copiesOf(in, true) + "  asm volatile(\n";
    for (const llvm::StringRef line : llvm::split(function.assembly, '\n'))
      text_ += fmt::format("      {:?}\n", line.str() + '\n');
    const auto operands = [](std::string_view constraint, std::string_view array, int64_t count) {
      std::vector<std::string> each;
      for (int64_t i = 0; i < count; ++i) each.push_back(fmt::format("\"{}\"({}[{}])", constraint, array, i));
      return fmt::format("      : {}", fmt::join(each, ", "));
    };
    text_ += fmt::format("{}\n{}{});\n", operands("=r", "pipe_out", out.words), operands("r", "pipe_in", in.words),
                         function.sharedBytes > 0 ? "\n      : \"memory\"" : "");
  }

  std::string declare(const rt::Type& type, const std::string& name, const std::string& hint, bool byReference) {
    if (!type.isArray()) return typeName(type, hint) + ' ' + name;
    return fmt::format("{} {}[{}]", typeName(type.parts[0], hint + "_item"), byReference ? "(&" + name + ')' : name,
                       itemsOf(type));
  }

  /// Defines a struct the first time that it is needed. It has the script's name for the type, or else the hint.
  std::string typeName(const rt::Type& type, const std::string& hint) {
    if (type.kind == rt::Type::Kind::Scalar)
      return std::string(kTypes[static_cast<size_t>(*scalars_.insert(type.scalar).first)]);
    const auto alias = std::ranges::find(declared_->aliases, type, &Export::Alias::type);
    std::string name = alias == declared_->aliases.end() ? hint : identifierOf(alias->name);
    std::string fields;
    for (size_t i = 0; i < type.parts.size(); ++i)
      fields +=
          fmt::format("  {};\n", declare(type.parts[i], fieldName(type, i), name + '_' + fieldName(type, i), false));
    while (structs_.contains(name) && structs_.at(name) != fields) name += '_';
    if (structs_.emplace(name, fields).second) text_ += fmt::format("struct {} {{\n{}}};\n", name, fields);
    // A parameter or a field may have the same name.
    return "struct " + name;
  }

  const Export* declared_ = nullptr;
  std::string text_;
  std::map<std::string, std::string> structs_;  ///< Their fields, by their names.
  std::set<Scalar> scalars_;
};

}  // namespace

std::string makeDeviceHeader(const std::string& stem, std::span<const DeviceFunction> functions, int arch) {
  Writer writer;
  for (const DeviceFunction& function : functions) writer.add(function);
  return writer.finish(stem, arch);
}

}  // namespace pipec::cli
