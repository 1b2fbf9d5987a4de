#include "tools/pipec/Header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>

#include "runtime/api/Interface.h"
#include "runtime/plan/PlanText.h"
#include "tools/pipec/CNames.h"

namespace pipec::cli {
namespace {

using namespace fmt::literals;

/// In the order of `Scalar`. C has no 16-bit floats, so those are their bits.
constexpr std::array<std::string_view, 13> kTypes{"bool",     "int8_t",   "int16_t",  "int32_t",  "int64_t",
                                                  "uint8_t",  "uint16_t", "uint32_t", "uint64_t", "uint16_t",
                                                  "uint16_t", "float",    "double"};

constexpr size_t kBytesPerLine = 28;

constexpr std::string_view kHeader = R"(/* Made by `pipec compile --header`, for use with pipec/runtime.h. */
#ifndef PIPEC_HEADER_{name}
#define PIPEC_HEADER_{name}

#include <pipec/runtime.h>
#include <stdbool.h>

/* Columns are in device memory. A stride is in bytes, and 0 stands for the size of an item. An array
 * with a shape is dense if all its strides are 0. */
typedef struct {name}_inputs {{
{inputs}}} {name}_inputs;

/* Device memory for the outputs. One whose pointer is null stays with the call, to be read or taken. */
typedef struct {name}_outputs {{
{outputs}}} {name}_outputs;

/* The outputs' scalars and lengths, on the host. */
typedef struct {name}_scalars {{
{scalars}}} {name}_scalars;

/* The outputs' leaves, for pipec_count, pipec_read and pipec_take. */
enum {{
{numbers}  {name}_leaves = {leaves}
}};

/* Sets all the inputs and outputs, in place of those that the call had. `out` may be null. */
static inline pipec_status {name}_bind(pipec_call* call, const {name}_inputs* in, const {name}_outputs* out) {{
  pipec_status status = pipec_expect_signature(call, UINT64_C({signature}));
  if (!status) status = pipec_reset(call);
  if (in) {{
{setInputs}  }}
  if (out) {{
{setOutputs}  }}
  return status;
}}

static inline pipec_status {name}_start(pipec_call* call, const {name}_inputs* in, const {name}_outputs* out) {{
  pipec_status status = {name}_bind(call, in, out);
  return status ? status : pipec_start(call);
}}

/* Waits for the run, and gives its scalars unless `scalars` is null. */
static inline pipec_status {name}_finish(pipec_call* call, {name}_scalars* scalars) {{
  pipec_status status = pipec_expect_signature(call, UINT64_C({signature}));
  if (!status) status = pipec_finish(call);
  if (scalars) {{
{reads}  }}
  return status;
}}

/* Loads the copy of the compiled file that this header holds. */
static inline pipec_status {name}_load(int32_t gpu, pipec_program** program) {{
  static const unsigned char file[] = {{
{file}  }};
  return pipec_load_memory(file, sizeof file, gpu, program);
}}

#endif
)";

/// Gives the members of one struct names that differ from each other, and from any keyword, type or likely macro.
class Members {
 public:
  std::string add(std::string_view path) {
    const std::string words = wordsOf(path);
    const bool isTaken = isReserved(words) || words.ends_with("_t") || std::isupper(words[0]);
    std::string name = isTaken ? words + '_' : words;
    for (int number = 2; !names_.insert(name).second; ++number) name = fmt::format("{}_{}_", words, number);
    return name;
  }

 private:
  std::set<std::string> names_;
};

/// C allows no struct without members.
std::string orPlaceholder(const std::string& members) { return members.empty() ? "  char unused;\n" : members; }

class HeaderWriter {
 public:
  HeaderWriter(std::string name, const rt::Plan& plan) : name_(std::move(name)), interface_(plan) {
    for (const pipec_port_info& port : interface_.inputs()) addInput(port);
    for (const pipec_port_info& port : interface_.outputs()) {
      if (*port.name != '\0') addOutput(port);
    }
  }

  std::string write(std::string_view file) const {
    std::string bytes;
    for (size_t at = 0; at < file.size(); at += kBytesPerLine) {
      const std::string_view line = file.substr(at, kBytesPerLine);
      bytes += fmt::format("      {},\n", fmt::join(std::vector<int>(line.begin(), line.end()), ","));
    }
    return fmt::format(kHeader, "name"_a = name_, "inputs"_a = orPlaceholder(inputs_),
                       "outputs"_a = orPlaceholder(outputs_), "scalars"_a = orPlaceholder(scalars_),
                       "numbers"_a = numbers_, "leaves"_a = interface_.leaves().size(),
                       "signature"_a = interface_.signature(), "setInputs"_a = setInputs_, "setOutputs"_a = setOutputs_,
                       "reads"_a = reads_, "file"_a = bytes);
  }

 private:
  /// Names and types hold no `*`, so they cannot end the comment.
  static std::string title(const pipec_port_info& port) {
    return fmt::format("  /* {}: {} */\n", port.name, port.type);
  }

  void addInput(const pipec_port_info& port) {
    inputs_ += title(port);
    std::string condition = "!status";
    if (port.has_default) {
      const std::string flag = inputNames_.add(std::string(port.name) + "_is_default");
      inputs_ += fmt::format("  bool {};\n", flag);
      condition += " && !in->" + flag;
    }
    const auto leaves = interface_.leaves();
    for (int32_t leaf = port.first_leaf; leaf < port.first_leaf + port.leaves; ++leaf) {
      // A length follows from the array's columns, if it has any.
      if (leaves[leaf].role == PIPEC_LENGTH && std::ranges::count(leaves, leaf, &pipec_leaf_info::parent) > 0) continue;
      if (leaves[leaf].role == PIPEC_WIDTH && (interface_.fixedLength(leaf) || hasShapedColumn(leaf))) continue;
      const std::string setting =
          rankOf(leaf) > 1 && leaves[leaf].role == PIPEC_ITEMS ? addArray(leaf) : addInputLeaf(leaf);
      setInputs_ += fmt::format("    if ({}) status = {};\n", condition, setting);
    }
  }

  /// How many arrays enclose the leaf, or 0 if some have offsets.
  int rankOf(int32_t leaf) const {
    const auto leaves = interface_.leaves();
    int rank = 0;
    for (leaf = leaves[leaf].parent; leaf >= 0; leaf = leaves[leaf].parent, ++rank) {
      if (leaves[leaf].role == PIPEC_OFFSETS) return 0;
    }
    return rank;
  }

  /// Whether the shape of some column says what the width is.
  bool hasShapedColumn(int32_t width) const {
    const auto leaves = interface_.leaves();
    for (int32_t leaf = width + 1; rankOf(width) > 0 && leaf < std::ssize(leaves); ++leaf) {
      if (leaves[leaf].parent != width) continue;
      if (leaves[leaf].role == PIPEC_ITEMS || (leaves[leaf].role == PIPEC_WIDTH && hasShapedColumn(leaf))) return true;
    }
    return false;
  }

  /// Returns the call that sets it.
  std::string addArray(int32_t leaf) {
    const pipec_leaf_info& info = interface_.leaves()[leaf];
    const std::string member = inputNames_.add(info.path);
    inputs_ += fmt::format("  struct {{ const {0}* data; int64_t shape[{1}], strides[{1}]; uint32_t flags; }} {2};\n",
                           kTypes[info.type], rankOf(leaf), member);
    std::vector<std::string> strides;
    for (int i = 0; i < rankOf(leaf); ++i) strides.push_back(fmt::format("in->{}.strides[{}]", member, i));
    return fmt::format(
        "pipec_set_array(call, {0}, in->{1}.data, {2}, in->{1}.shape, {3} ? in->{1}.strides : NULL, in->{1}.flags)",
        leaf, member, rankOf(leaf), fmt::join(strides, " || "));
  }

  /// Returns the call that sets it.
  std::string addInputLeaf(int32_t leaf) {
    const pipec_leaf_info& info = interface_.leaves()[leaf];
    const std::string member = inputNames_.add(info.path);
    if (!rt::isColumn(info)) {
      inputs_ += fmt::format("  {} {};\n", kTypes[info.type], member);
      return fmt::format("pipec_set_scalar(call, {}, &in->{})", leaf, member);
    }
    const bool offsets = info.role == PIPEC_OFFSETS;
    inputs_ += fmt::format("  struct {{ const {}* data; int64_t count, stride; uint32_t flags; }} {};{}\n",
                           offsets ? "void" : kTypes[info.type], member,
                           offsets ? " /* int64_t, or int32_t with PIPEC_OFFSETS_I32 */" : "");
    const std::string bytes =
        offsets ? fmt::format("in->{}.flags & PIPEC_OFFSETS_I32 ? 4 : 8", member) : std::to_string(info.item_bytes);
    return fmt::format(
        "pipec_set_input(call, {0}, in->{1}.data, in->{1}.count, in->{1}.stride ? in->{1}.stride : {2}, in->{1}.flags)",
        leaf, member, bytes);
  }

  void addOutput(const pipec_port_info& port) {
    outputs_ += title(port);
    for (int32_t leaf = port.first_leaf; leaf < port.first_leaf + port.leaves; ++leaf) {
      const pipec_leaf_info& info = interface_.leaves()[leaf];
      const std::string member = outputNames_.add(info.path);
      const std::string_view type = kTypes[info.type];
      numbers_ += fmt::format("  {}_leaf_{} = {},\n", name_, member, leaf);
      std::string room = fmt::format("out->{}, 1, 0", member);
      if (rt::isColumn(info)) {
        outputs_ += fmt::format("  struct {{ {}* data; int64_t capacity, stride; }} {};\n", type, member);
        room = fmt::format("out->{0}.data, out->{0}.capacity, out->{0}.stride ? out->{0}.stride : {1}", member,
                           info.item_bytes);
      } else {
        outputs_ += fmt::format("  {}* {};\n", type, member);
        scalars_ += fmt::format("  {} {};\n", type, member);
        reads_ += fmt::format("    if (!status) status = pipec_read(call, {}, &scalars->{}, 1);\n", leaf, member);
      }
      setOutputs_ += fmt::format("    if (!status) status = pipec_set_output(call, {}, {}, 0);\n", leaf, room);
    }
  }

  std::string name_;
  rt::Interface interface_;
  Members inputNames_, outputNames_;
  std::string inputs_, outputs_, scalars_, numbers_, setInputs_, setOutputs_, reads_;
};

}  // namespace

std::string makeHeader(std::string_view name, std::string_view file) {
  return HeaderWriter(wordsOf(name), rt::extractPlan(file)).write(file);
}

}  // namespace pipec::cli
