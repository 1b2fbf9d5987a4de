#include "tools/data/numpy/Npz.h"

#include <algorithm>
#include <map>

#include "tools/data/files/Refusal.h"
#include "tools/data/numpy/Npy.h"
#include "tools/data/numpy/Zip.h"
#include "tools/data/values/Layout.h"
#include "tools/data/values/Names.h"

namespace pipec::data {
namespace {

using Kind = rt::Type::Kind;

constexpr std::string_view kSuffix = ".npy";

/// As NumPy names an array that was given no name.
std::string positionalName(size_t position) { return fmt::format("arr_{}", position); }

void append(rt::HostValue& value, std::span<const rt::HostValue::value_type> leaves) {
  value.insert(value.end(), leaves.begin(), leaves.end());
}

class Archive {
 public:
  explicit Archive(const FileBytes& file) : zip_(file) {
    std::map<std::string, size_t> positions;
    for (size_t member = 0; member < zip_.names().size(); ++member) {
      const std::string& name = zip_.names()[member];
      if (!name.ends_with(kSuffix)) continue;
      // A member is replaced by adding another of its name.
      const size_t position = positions.try_emplace(name, positions.size()).first->second;
      names_.resize(positions.size(), name.substr(0, name.size() - kSuffix.size()));
      members_.resize(positions.size());
      members_[position] = member;
    }
    if (names_.empty()) refuse("it holds no arrays");
  }

  rt::HostValue read(const rt::Type& type, const std::string& name) {
    const rt::Type& item = type.kind == Kind::Array ? type.parts[0] : type;
    auto present = [&](const std::string& wanted) { return !findName(names_, wanted).empty(); };
    bool isRecord = item.kind == Kind::Record;
    if (!isRecord || !std::ranges::all_of(item.names, present)) {
      if (present(name)) return readArray(type, find(name));
      if (names_.size() == 1 && !std::ranges::any_of(item.names, present)) return readArray(type, 0);
    }
    if (isRecord) return type.kind == Kind::Array ? readColumns(item) : readFields(type);
    if (type.kind == Kind::Tuple && type.parts.size() == names_.size()) return readFields(type);
    refuse("it has no array `{}`, only {}: name the input after one, or declare a record of them", name,
           citeAll(names_));
  }

  TypedValue load() {
    if (names_ == std::vector{positionalName(0)}) return decode(0, loadNpy);
    TypedValue record{recordType(fieldNamesOf(names_), {})};
    for (size_t i = 0; i < names_.size(); ++i) {
      TypedValue field = decode(i, loadNpy);
      record.type.parts.push_back(field.type);
      append(record.value, field.value);
    }
    return record;
  }

 private:
  size_t find(const std::string& name) const {
    std::vector<size_t> found = findName(names_, name);
    if (found.empty()) refuse("it has no array `{}`, only {}", name, citeAll(names_));
    if (found.size() > 1) refuse("`{}` could be {} or {}", name, cite(names_[found[0]]), cite(names_[found[1]]));
    return found[0];
  }

  template <typename Reader>
  std::invoke_result_t<Reader, FileBytes> decode(size_t position, Reader reader) {
    return withContext("array " + cite(names_[position]), [&] { return reader(zip_.read(members_[position])); });
  }

  rt::HostValue readArray(const rt::Type& type, size_t position) {
    return decode(position, [&](const FileBytes& file) { return readNpy(type, file); });
  }

  rt::HostValue readFields(const rt::Type& type) {
    rt::HostValue value;
    for (size_t i = 0; i < type.parts.size(); ++i) {
      append(value, readArray(type.parts[i], type.kind == Kind::Record ? find(type.names[i]) : i));
    }
    return value;
  }

  rt::HostValue readColumns(const rt::Type& record) {
    rt::HostValue table;
    for (size_t i = 0; i < record.parts.size(); ++i) {
      rt::HostValue column = readArray(arrayType(record.parts[i]), find(record.names[i]));
      Word length = std::get<Word>(column[0]);
      if (i == 0) table.emplace_back(length);
      if (Word first = std::get<Word>(table[0]); length != first) {
        refuse("array `{}` has {} items, but `{}` has {}", record.names[i], length, record.names[0], first);
      }
      append(table, std::span(column).subspan(1));
    }
    return table;
  }

  ZipReader zip_;
  std::vector<size_t> members_;
  std::vector<std::string> names_;
};

/// Calls `visit` with the name of each array that `named` becomes, and the part of the value that it holds.
template <typename Visitor>
void forEachArray(const NamedValue& named, Visitor visit) {
  Layout root(named.type);
  if (root.isScalar() || root.isArray()) return visit(named.name.empty() ? positionalName(0) : named.name, root);
  for (size_t i = 0; i < root.parts.size(); ++i) {
    visit(root.isRecord() ? named.type.names[i] : positionalName(i), root.parts[i]);
  }
}

}  // namespace

rt::HostValue readNpz(const rt::Type& type, const std::string& name, const FileBytes& file) {
  return Archive(file).read(type, name);
}

TypedValue loadNpz(const FileBytes& file) { return Archive(file).load(); }

void checkFitsNpz(std::span<const NamedValue> values) {
  std::vector<std::string> names;
  for (const NamedValue& named : values) {
    forEachArray(named, [&](const std::string& name, const Layout& part) {
      if (std::ranges::count(names, name) > 0) refuse("two arrays of the .npz file would be called `{}`", name);
      withContext("array `" + names.emplace_back(name) + '`', [&] { checkFitsNpy(part.type); });
    });
  }
}

void writeNpz(std::FILE* file, std::span<const NamedValue> values) {
  ZipWriter archive(file);
  for (const NamedValue& named : values) {
    forEachArray(named, [&](const std::string& name, const Layout& part) {
      const Chunks chunks = [&](const ChunkVisitor& visit) {
        named.forEachChunk(
            [&](const auto& chunk) { visit({chunk.begin() + part.leaf, chunk.begin() + part.endLeaf}); });
      };
      archive.add(name + std::string(kSuffix), [&](std::FILE* member) { writeNpy(member, part.type, chunks); });
    });
  }
  archive.finish();
}

}  // namespace pipec::data
