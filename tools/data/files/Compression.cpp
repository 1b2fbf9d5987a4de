#include "tools/data/files/Compression.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "tools/data/files/Refusal.h"
#include "tools/data/files/Spool.h"

namespace pipec::data {
namespace {

/// zlib's way to ask for gzip's header and checksum.
constexpr int kGzipWindow = MAX_WBITS + 16;

/// Calls `inflate` or `deflate` as a `Conversion`.
size_t step(z_stream& stream, std::string_view& rest, std::span<char> room, const std::function<void()>& call) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest.data()));
  stream.avail_in = std::min(rest.size(), room.size());
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = room.size();
  call();
  rest.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - rest.data());
  return room.size() - stream.avail_out;
}

FileBytes unpackGzip(const FileBytes& file, size_t memoryBytes) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> owner(&stream, inflateEnd);
  int status = Z_OK;
  FileBytes bytes = convert(file, "unpacking", memoryBytes, [&](std::string_view& rest, std::span<char> room) {
    // Files that were laid end to end are one.
    if (status == Z_STREAM_END && !rest.empty()) inflateReset(&stream);
    const size_t written = step(stream, rest, room, [&] { status = inflate(&stream, Z_NO_FLUSH); });
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_DATA_ERROR) refuse("it is not a gzip file, or is damaged: {}", stream.msg);
    return written;
  });
  if (status != Z_STREAM_END) refuse("the file is cut short");
  return bytes;
}

FileBytes unpackZstd(const FileBytes& file, size_t memoryBytes) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  size_t awaited = 1;
  FileBytes bytes = convert(file, "unpacking", memoryBytes, [&](std::string_view& rest, std::span<char> room) {
    ZSTD_inBuffer from{rest.data(), rest.size()};
    ZSTD_outBuffer to{room.data(), room.size()};
    if (awaited > 0 || !rest.empty()) awaited = ZSTD_decompressStream(context.get(), &to, &from);
    if (ZSTD_isError(awaited)) refuse("it is not a zstd file, or is damaged: {}", ZSTD_getErrorName(awaited));
    rest.remove_prefix(from.pos);
    return to.pos;
  });
  if (awaited > 0) refuse("the file is cut short");
  return bytes;
}

/// As a `Conversion`, which after the last bytes is called with `ends` until it leaves room to spare.
using Packer = std::function<size_t(std::string_view& rest, std::span<char> room, bool ends)>;

Packer gzipPacker() {
  constexpr int kUsualMemoryLevel = 8;
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* own) { deflateEnd(own), delete own; });
  if (deflateInit2(stream.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindow, kUsualMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  return [stream](std::string_view& rest, std::span<char> room, bool ends) {
    return step(*stream, rest, room, [&] { deflate(stream.get(), ends ? Z_FINISH : Z_NO_FLUSH); });
  };
}

Packer zstdPacker() {
  const std::shared_ptr<ZSTD_CCtx> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  return [context](std::string_view& rest, std::span<char> room, bool ends) {
    ZSTD_inBuffer from{rest.data(), rest.size()};
    ZSTD_outBuffer to{room.data(), room.size()};
    if (ZSTD_isError(ZSTD_compressStream2(context.get(), &to, &from, ends ? ZSTD_e_end : ZSTD_e_continue)))
      throw std::bad_alloc();
    rest.remove_prefix(from.pos);
    return to.pos;
  };
}

struct PackedFile {
  void put(std::string_view rest, bool ends) {
    for (size_t written = room.size(); !rest.empty() || (ends && written == room.size());) {
      written = packer(rest, room, ends);
      std::fwrite(room.data(), 1, written, file);
    }
  }

  /// No exception may pass through the C library.
  static ssize_t write(void* packed, const char* bytes, size_t size) try {
    static_cast<PackedFile*>(packed)->put({bytes, size}, false);
    return static_cast<ssize_t>(size);
  } catch (const std::bad_alloc&) {
    return 0;
  }

  std::FILE* file;
  Packer packer;
  std::string room = std::string(64 << 10, '\0');
};

}  // namespace

Compression compressionOf(std::string_view bytes) {
  if (bytes.starts_with("\x1F\x8B")) return Compression::Gzip;
  return bytes.starts_with("\x28\xB5\x2F\xFD") ? Compression::Zstd : Compression::None;
}

FileBytes unpack(const FileBytes& file, Compression compression, size_t memoryBytes) {
  if (compression == Compression::None) return file;
  return compression == Compression::Gzip ? unpackGzip(file, memoryBytes) : unpackZstd(file, memoryBytes);
}

void pack(std::FILE* file, Compression compression, const std::function<void(std::FILE*)>& write) {
  if (compression == Compression::None) return write(file);
  PackedFile packed{file, compression == Compression::Gzip ? gzipPacker() : zstdPacker()};
  const File plain(fopencookie(&packed, "w", {.write = PackedFile::write}));
  if (plain) write(plain.get());
  if (!plain || std::fflush(plain.get()) != 0 || std::ferror(plain.get())) throw std::bad_alloc();
  packed.put("", true);
}

}  // namespace pipec::data
