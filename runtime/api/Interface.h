// A plan's inputs and outputs, as the C API describes and numbers them.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runtime/include/pipec/runtime.h"
#include "runtime/plan/Plan.h"

namespace pipec::rt {

inline bool isColumn(const pipec_leaf_info& leaf) { return leaf.role == PIPEC_ITEMS || leaf.role == PIPEC_OFFSETS; }

/// An `Update`, by leaves.
struct UpdatedLeaf {
  int32_t output;
  int32_t input;
  bool operator==(const UpdatedLeaf&) const = default;
};

class Interface {
 public:
  explicit Interface(const Plan& plan);
  Interface(const Interface&) = delete;

  std::span<const pipec_port_info> inputs() const { return std::span(ports_).first(inputs_); }
  std::span<const pipec_port_info> outputs() const { return std::span(ports_).subspan(inputs_); }
  std::span<const pipec_leaf_info> leaves() const { return leaves_; }
  /// The leaves before it are the inputs'.
  int32_t firstOutputLeaf() const { return firstOutputLeaf_; }
  /// The number of the input or output that has the leaf.
  uint32_t portOf(int32_t leaf) const { return portOfLeaf_[leaf]; }
  /// Of a length or a width that its type gives as a number.
  std::optional<int64_t> fixedLength(int32_t leaf) const { return fixedLengths_[leaf]; }
  /// Of an input's length or width: those of any input that have the same name in their types.
  std::span<const int32_t> namesakesOf(int32_t leaf) const;
  uint64_t signature() const { return signature_; }

  /// For messages: "input `xs`".
  std::string describe(int32_t leaf) const;

 private:
  void addPort(const std::string& name, const Type& type, uint32_t number, bool hasDefault);
  /// `levels` is how many levels of rows have this path already.
  void addLeaves(const Type& type, const std::string& path, int32_t parent, int levels);
  int32_t addLeaf(std::string path, int32_t role, const Type& type, int32_t parent);
  const char* keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }

  std::deque<std::string> texts_;
  std::vector<pipec_port_info> ports_;
  std::vector<pipec_leaf_info> leaves_;
  std::vector<uint32_t> portOfLeaf_;
  std::vector<std::optional<int64_t>> fixedLengths_;
  std::map<std::string, std::vector<int32_t>> lengthsByName_;
  std::vector<const std::vector<int32_t>*> namesakes_;
  size_t inputs_;
  int32_t firstOutputLeaf_ = 0;
  uint64_t signature_ = 0;
};

}  // namespace pipec::rt
