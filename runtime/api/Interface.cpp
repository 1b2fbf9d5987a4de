#include "runtime/api/Interface.h"

#include "runtime/plan/PlanSyntax.h"
#include "runtime/values/Name.h"

namespace pipec::rt {

static_assert(static_cast<int>(Scalar::Bool) == PIPEC_BOOL && static_cast<int>(Scalar::U8) == PIPEC_U8 &&
              static_cast<int>(Scalar::F64) == PIPEC_F64);

Interface::Interface(const Plan& plan) : inputs_(plan.inputs.size()) {
  for (uint32_t i = 0; i < plan.inputs.size(); ++i) {
    addPort(plan.inputs[i].name, plan.inputs[i].type, i, plan.inputs[i].supplied.has_value());
  }
  firstOutputLeaf_ = static_cast<int32_t>(leaves_.size());
  for (uint32_t i = 0; i < plan.outputs.size(); ++i) addPort(plan.outputs[i].name, plan.outputs[i].type, i, false);

  std::string spelling = std::to_string(inputs_);
  for (const pipec_port_info& port : ports_) spelling.append(";").append(port.name).append(":").append(port.type);
  signature_ = syntax::checksum(spelling);
}

std::string Interface::describe(int32_t leaf) const {
  return std::string(leaf < firstOutputLeaf_ ? "input `" : "output `") + leaves_[leaf].path + '`';
}

std::span<const int32_t> Interface::namesakesOf(int32_t leaf) const {
  return namesakes_[leaf] ? std::span(*namesakes_[leaf]) : std::span<const int32_t>();
}

void Interface::addPort(const std::string& name, const Type& type, uint32_t number, bool hasDefault) {
  const auto first = static_cast<int32_t>(leaves_.size());
  addLeaves(type, name, -1, 0);
  portOfLeaf_.resize(leaves_.size(), number);
  ports_.push_back(
      {keep(name), keep(toExactString(type)), first, static_cast<int32_t>(leaves_.size()) - first, hasDefault});
}

void Interface::addLeaves(const Type& type, const std::string& path, int32_t parent, int levels) {
  switch (type.kind) {
    case Type::Kind::Scalar: addLeaf(path, parent < 0 ? PIPEC_SCALAR : PIPEC_ITEMS, type, parent); break;
    case Type::Kind::Tuple:
    case Type::Kind::Record:
      for (size_t i = 0; i < type.parts.size(); ++i) {
        const std::string field = type.kind == Type::Kind::Record ? type.names[i] : std::to_string(i);
        addLeaves(type.parts[i], path + '.' + field, parent, 0);
      }
      break;
    case Type::Kind::Array:
    case Type::Kind::Text:
      if (parent < 0) {
        addLeaves(type.parts[0], path, addLeaf(path + ":length", PIPEC_LENGTH, type, parent), 0);
      } else {
        const std::string name =
            path + (type.hasLength() ? ":width" : ":offsets") + (levels > 0 ? std::to_string(levels + 1) : "");
        const int32_t role = type.hasLength() ? PIPEC_WIDTH : PIPEC_OFFSETS;
        addLeaves(type.parts[0], path, addLeaf(name, role, type, parent), levels + 1);
      }
      break;
  }
}

int32_t Interface::addLeaf(std::string path, int32_t role, const Type& type, int32_t parent) {
  const Scalar scalar = type.isArray() ? Scalar::I64 : type.scalar;
  leaves_.push_back({keep(std::move(path)), role, static_cast<int32_t>(scalar), bytesOf(scalar), parent});
  const auto leaf = static_cast<int32_t>(leaves_.size()) - 1;
  fixedLengths_.push_back(type.fixedLength());
  const bool isNamed = isName(type.length) && type.length != kAnyLength && ports_.size() < inputs_;
  if (isNamed) lengthsByName_[type.length].push_back(leaf);
  namesakes_.push_back(isNamed ? &lengthsByName_[type.length] : nullptr);
  return leaf;
}

}  // namespace pipec::rt
