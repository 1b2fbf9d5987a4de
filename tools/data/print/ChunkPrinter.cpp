#include "tools/data/print/ChunkPrinter.h"

#include <algorithm>
#include <vector>

#include "tools/data/files/Spool.h"

namespace pipec::data {
namespace {

/// How many bytes at the end may be the start of a character that the next chunk completes.
size_t unfinishedBytes(std::string_view text) {
  for (size_t bytes = 1; bytes <= std::min<size_t>(text.size(), 3); ++bytes) {
    if ((text[text.size() - bytes] & 0xC0) != 0x80) return bytes;
  }
  return 0;
}

}  // namespace

class ChunkPrinter::Array {
 public:
  Array(const Layout& layout, Notation notation, std::FILE* early)
      : layout_(layout), notation_(notation), early_(early) {
    put_(layout.isText() ? "\"" : isAbridged() ? "" : "[");
  }

  void add(const rt::HostValue& chunk) {
    const int64_t items = layout_.bounds(chunk, 0).second;
    if (layout_.isText()) {
      text_ += layout_.text(chunk, 0);
      putText(text_.size() - unfinishedBytes(text_));
    } else if (isAbridged()) {
      keepEnds(chunk, items);
    } else {
      for (int64_t i = 0; i < items; ++i) {
        if (count_ + i > 0) put_(", ");
        printPart(put_, layout_.parts[0], chunk, i, notation_);
      }
    }
    count_ += items;
  }

  void end() {
    if (layout_.isText()) {
      putText(text_.size());
      put_("\"");
    } else if (isAbridged()) {
      const int64_t dropped = count_ - std::ssize(kept_);
      printList(put_, count_, notation_, [&](int64_t i) { put_(kept_[i < kItemsAtEachEnd ? i : i - dropped]); });
    } else {
      put_("]");
    }
    printed_ = spool_.contents();
  }

  void write(std::FILE* file) const { forEachStep(printed_, sinkOf(file)); }

 private:
  bool isAbridged() const { return notation_ == Notation::Script; }

  void putText(size_t bytes) {
    const std::string quoted = quote(std::string_view(text_).substr(0, bytes));
    put_(std::string_view(quoted).substr(1, quoted.size() - 2));
    text_.erase(0, bytes);
  }

  void keepEnds(const rt::HostValue& chunk, int64_t items) {
    for (int64_t i = 0; i < items; ++i) {
      if (std::ssize(kept_) >= kMaxItemsShown) {
        i = std::max(i, items - kItemsAtEachEnd);
        kept_.erase(kept_.begin() + kItemsAtEachEnd);
      }
      std::string& item = kept_.emplace_back();
      printPart([&](std::string_view text) { item += text; }, layout_.parts[0], chunk, i, notation_);
    }
  }

  const Layout& layout_;
  Notation notation_;
  std::FILE* early_;
  Spool spool_;
  FileBytes printed_;
  TextSink put_ = early_ ? sinkOf(early_) : [this](std::string_view text) { spool_.append(text); };

  int64_t count_ = 0;
  std::string text_;               ///< Of a `str`: what has not been put yet.
  std::vector<std::string> kept_;  ///< Of an abridged array: all its items, or those at its ends and some others.
};

ChunkPrinter::ChunkPrinter(const rt::Type& type, Notation notation, std::FILE* early)
    : root_(type), notation_(notation), early_(early) {
  for (std::vector<const Layout*> parts{&root_}; !parts.empty();) {
    const Layout* part = parts.back();
    parts.pop_back();
    if (part->isArray()) {
      arrays_[part] = std::make_unique<Array>(*part, notation, part == &root_ ? early : nullptr);
    } else {
      for (const Layout& inner : part->parts) parts.push_back(&inner);
    }
  }
}

ChunkPrinter::~ChunkPrinter() = default;

void ChunkPrinter::add(const rt::HostValue& chunk) {
  for (const auto& [layout, array] : arrays_) array->add(chunk);
}

void ChunkPrinter::end() {
  for (const auto& [layout, array] : arrays_) array->end();
}

void ChunkPrinter::write(std::FILE* file) const {
  const std::function<void(const Layout&)> writePart = [&](const Layout& part) {
    part.isArray() ? arrays_.at(&part)->write(file) : printFields(sinkOf(file), part, notation_, writePart);
  };
  writePart(root_);
}

void ChunkPrinter::finish() {
  end();
  write(early_);
  std::fputc('\n', early_);
}

}  // namespace pipec::data
