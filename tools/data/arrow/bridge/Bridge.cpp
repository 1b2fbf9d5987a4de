#include "tools/data/arrow/bridge/Bridge.h"

#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>
#include <parquet/metadata.h>

#include <algorithm>

namespace pipec::data::bridge {
namespace {

using arrow::Status;
using Batch = std::shared_ptr<arrow::RecordBatch>;
using Batches = std::shared_ptr<arrow::RecordBatchReader>;

/// Few enough to be converted while they are still in the cache.
constexpr int64_t kBatchRows = 16 << 10;
constexpr int64_t kRowGroupRows = 128 << 10;

template <typename Action>
Status withoutExceptions(Action action) try {
  return action();
} catch (const std::exception& error) {
  return Status::Invalid(error.what());
}

template <typename Action>
Failure attempt(Action action) {
  thread_local std::string message;
  const Status status = withoutExceptions(action);
  return status.ok() ? nullptr : (message = status.message()).c_str();
}

/// Trusts nothing that a file says, and cuts long batches up.
class Checked final : public arrow::RecordBatchReader {
 public:
  Checked(Batches batches, bool wasDecoded) : batches_(std::move(batches)), wasDecoded_(wasDecoded) {}

  std::shared_ptr<arrow::Schema> schema() const override { return batches_->schema(); }

  Status ReadNext(Batch* next) override {
    return withoutExceptions([&] {
      if (!batch_ || given_ >= batch_->num_rows()) {
        given_ = 0;
        ARROW_RETURN_NOT_OK(batches_->ReadNext(&batch_));
        if (batch_) ARROW_RETURN_NOT_OK(wasDecoded_ ? batch_->Validate() : batch_->ValidateFull());
      }
      *next = batch_ ? batch_->Slice(given_, kBatchRows) : nullptr;
      given_ += kBatchRows;
      return Status::OK();
    });
  }

 private:
  Batches batches_;
  bool wasDecoded_;  ///< By the library, whose offsets are sound, and not just found in the file.
  Batch batch_;
  int64_t given_ = 0;
};

std::shared_ptr<arrow::io::BufferReader> readerOf(std::string_view bytes) {
  return std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
}

/// Whether all of a column's texts are codes into small dictionaries, which is then the fastest form to read them in.
bool isCoded(const parquet::FileMetaData& file, int leaf) {
  constexpr int64_t kMostDictionaryBytes = 16 << 10;
  const auto holdsValues = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
           pages.encoding != parquet::Encoding::RLE_DICTIONARY && pages.encoding != parquet::Encoding::PLAIN_DICTIONARY;
  };
  const parquet::LogicalType& type = *file.schema()->Column(leaf)->logical_type();
  for (int group = 0; type.is_string() && group < file.num_row_groups(); ++group) {
    const auto chunk = file.RowGroup(group)->ColumnChunk(leaf);
    if (!chunk->has_dictionary_page() || std::ranges::any_of(chunk->encoding_stats(), holdsValues)) return false;
    if (static_cast<uint64_t>(chunk->data_page_offset()) - chunk->dictionary_page_offset() > kMostDictionaryBytes)
      return false;
  }
  return type.is_string();
}

class ParquetSource final : public Source {
 public:
  Status open(std::string_view bytes) {
    parquet::ReaderProperties file;
    file.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrays;
    arrays.set_batch_size(kBatchRows);
    arrays.set_pre_buffer(false);
    // In nanoseconds, a date such as 9999-12-31 would overflow unnoticed.
    arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(readerOf(bytes), file));
    const std::shared_ptr<parquet::FileMetaData> metadata = builder.raw_reader()->metadata();
    for (int leaf = 0; leaf < metadata->num_columns(); ++leaf)
      arrays.set_read_dictionary(leaf, isCoded(*metadata, leaf));
    ARROW_RETURN_NOT_OK(builder.properties(arrays)->Build(&reader_));
    return reader_->GetSchema(&schema_);
  }

  Failure describe(ArrowSchema& schema) const override {
    return attempt([&] { return arrow::ExportSchema(*schema_, &schema); });
  }

  int parts() const override { return reader_->num_row_groups(); }

  int64_t rows(int part) const override {
    int64_t rows = 0;
    attempt([&] { return rows = reader_->parquet_reader()->metadata()->RowGroup(part)->num_rows(), Status::OK(); });
    return rows;
  }

  Failure read(int part, std::span<const int> columns, ArrowArrayStream& stream) const override {
    return attempt([&] {
      std::vector<int> leaves;
      for (const int column : columns) addLeaves(leaves, reader_->manifest().schema_fields[column]);
      ARROW_ASSIGN_OR_RAISE(Batches batches, reader_->GetRecordBatchReader({part}, leaves));
      return arrow::ExportRecordBatchReader(std::make_shared<Checked>(std::move(batches), true), &stream);
    });
  }

 private:
  static void addLeaves(std::vector<int>& leaves, const parquet::arrow::SchemaField& field) {
    if (field.is_leaf()) leaves.push_back(field.column_index);
    for (const parquet::arrow::SchemaField& child : field.children) addLeaves(leaves, child);
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
};

class IpcSource final : public Source {
 public:
  Status open(std::string_view bytes) {
    bytes_ = bytes;
    // A stream that is cut between two batches shows it in no other way.
    if (!isFile() && !bytes.ends_with(std::string_view("\xFF\xFF\xFF\xFF\0\0\0\0", 8))) {
      return Status::Invalid("it lacks the marks that start a file and end a stream");
    }
    ARROW_ASSIGN_OR_RAISE(Batches batches, start({}));
    schema_ = batches->schema();
    if (schema_->num_fields() > 0) {
      ARROW_ASSIGN_OR_RAISE(batches, start({0}));
    }
    for (const arrow::Result<Batch>& batch : *batches) {
      ARROW_RETURN_NOT_OK(batch);
      if (__builtin_add_overflow(rows_, (*batch)->num_rows(), &rows_)) return Status::Invalid("it has too many rows");
    }
    return Status::OK();
  }

  Failure describe(ArrowSchema& schema) const override {
    return attempt([&] { return arrow::ExportSchema(*schema_, &schema); });
  }

  int parts() const override { return 1; }
  int64_t rows(int /*part*/) const override { return rows_; }

  Failure read(int /*part*/, std::span<const int> columns, ArrowArrayStream& stream) const override {
    return attempt([&] {
      ARROW_ASSIGN_OR_RAISE(Batches batches, start({columns.begin(), columns.end()}));
      return arrow::ExportRecordBatchReader(std::make_shared<Checked>(std::move(batches), false), &stream);
    });
  }

 private:
  bool isFile() const { return bytes_.starts_with("ARROW1"); }

  /// No columns stand for all.
  arrow::Result<Batches> start(std::vector<int> columns) const {
    arrow::ipc::IpcReadOptions options;
    options.included_fields = std::move(columns);
    options.use_threads = false;
    if (!isFile()) return arrow::ipc::RecordBatchStreamReader::Open(readerOf(bytes_), options);
    ARROW_ASSIGN_OR_RAISE(const auto file, arrow::ipc::RecordBatchFileReader::Open(readerOf(bytes_), options));
    auto next = [file, given = 0]() mutable -> arrow::Result<Batch> {
      return given < file->num_record_batches() ? file->ReadRecordBatch(given++) : Batch();
    };
    return arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(next), file->schema());
  }

  std::string_view bytes_;
  std::shared_ptr<arrow::Schema> schema_;
  int64_t rows_ = 0;
};

class Output final : public arrow::io::OutputStream {
 public:
  explicit Output(std::FILE* file) : file_(file) {}

  Status Close() override { return file_ = nullptr, Status::OK(); }
  bool closed() const override { return !file_; }
  arrow::Result<int64_t> Tell() const override { return written_; }

  using OutputStream::Write;
  Status Write(const void* bytes, int64_t size) override {
    if (file_ && size > 0) std::fwrite(bytes, 1, size, file_);
    written_ += size;
    return Status::OK();
  }

 private:
  std::FILE* file_;
  int64_t written_ = 0;
};

class FileSink final : public Sink {
 public:
  /// The library's writers complete their file as they end, which must not happen after a failure.
  ~FileSink() override { std::ignore = output_->Close(); }

  explicit FileSink(std::FILE* file) : output_(std::make_shared<Output>(file)) {}

  Status open(Container container, ArrowSchema& schema) {
    ARROW_ASSIGN_OR_RAISE(schema_, arrow::ImportSchema(&schema));
    if (container == Container::IpcFile) return arrow::ipc::MakeFileWriter(output_, schema_).Value(&ipc_);
    if (container == Container::IpcStream) return arrow::ipc::MakeStreamWriter(output_, schema_).Value(&ipc_);
    parquet::WriterProperties::Builder properties;
    properties.compression(arrow::Compression::SNAPPY)->max_row_group_length(kRowGroupRows)->enable_page_checksum();
    return parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), output_, properties.build())
        .Value(&parquet_);
  }

  Failure write(ArrowArray& batch) override {
    return attempt([&] {
      ARROW_ASSIGN_OR_RAISE(const Batch rows, arrow::ImportRecordBatch(&batch, schema_));
      ARROW_RETURN_NOT_OK(rows->ValidateFull());
      return ipc_ ? ipc_->WriteRecordBatch(*rows) : parquet_->WriteRecordBatch(*rows);
    });
  }

  Failure finish() override {
    return attempt([&] { return ipc_ ? ipc_->Close() : parquet_->Close(); });
  }

 private:
  std::shared_ptr<Output> output_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc_;
  std::unique_ptr<parquet::arrow::FileWriter> parquet_;
};

template <typename Made, typename Base, typename... Arguments>
Status handOver(std::unique_ptr<Made> made, Base*& to, Arguments&... arguments) {
  ARROW_RETURN_NOT_OK(made->open(arguments...));
  to = made.release();
  return Status::OK();
}

class Arrow final : public Library {
 public:
  Failure open(Container container, std::string_view bytes, Source*& source) const override {
    return attempt([&] {
      return container == Container::Parquet ? handOver(std::make_unique<ParquetSource>(), source, bytes)
                                             : handOver(std::make_unique<IpcSource>(), source, bytes);
    });
  }

  Failure create(Container container, ArrowSchema& schema, std::FILE* file, Sink*& sink) const override {
    return attempt([&] { return handOver(std::make_unique<FileSink>(file), sink, container, schema); });
  }
};

}  // namespace
}  // namespace pipec::data::bridge

const pipec::data::bridge::Library* pipec_arrow_library() {
  static const pipec::data::bridge::Arrow kArrow;
  return &kArrow;
}
