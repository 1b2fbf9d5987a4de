#include "compiler/split/Types.h"

namespace pipec::split {

using namespace ir;
using Kind = rt::Type::Kind;

rt::Type scalarsLike(const Module& module, const Values& values) {
  std::vector<rt::Type> parts;
  for (const Value value : values) parts.push_back({.scalar = module.scalarOf(value)});
  return parts.size() == 1 ? parts[0] : rt::Type{.kind = Kind::Tuple, .parts = std::move(parts)};
}

rt::Type tableLike(const Module& module, const Values& values) {
  return {.kind = Kind::Array, .parts = {scalarsLike(module, values)}};
}

rt::Type recordOf(std::vector<rt::Type> parts) {
  rt::Type record{.kind = Kind::Record, .parts = std::move(parts)};
  for (size_t i = 0; i < record.parts.size(); ++i) record.names.push_back("f" + std::to_string(i));
  return record;
}

std::vector<Member> membersOf(const rt::Type& type, size_t first) {
  if (type.kind != Kind::Tuple && type.kind != Kind::Record) return {{type, first, first + rt::leavesOf(type).size()}};
  std::vector<Member> members;
  for (const rt::Type& part : type.parts) {
    for (const Member& member : membersOf(part, members.empty() ? first : members.back().end))
      members.push_back(member);
  }
  return members;
}

}  // namespace pipec::split
