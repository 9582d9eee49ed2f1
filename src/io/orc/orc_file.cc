// ORC for tables and scans.

#include <fmt/format.h>

#include <algorithm>

#include "functions/calendar.h"
#include "io/every_digit.h"
#include "io/orc/orc_support.h"
#include "io/parallel.h"
#include "io/parquet/spark_metadata.h"
#include "io/table_files.h"

namespace skewproof::io {
namespace {

class OrcInput final : public orc::InputStream {
 public:
  explicit OrcInput(std::shared_ptr<const InputFile> file) : file_(std::move(file)) {}

  uint64_t getLength() const override { return file_->version().bytes; }
  uint64_t getNaturalReadSize() const override { return IsRemote(getName()) ? 2 << 20 : 128 << 10; }
  void read(void* out, uint64_t bytes, uint64_t offset) override {
    file_->Read(static_cast<int64_t>(offset), bytes, out);
  }
  const std::string& getName() const override { return file_->path(); }

 private:
  const std::shared_ptr<const InputFile> file_;
};

std::unique_ptr<orc::Reader> OpenOrc(std::shared_ptr<const InputFile> file, OrcPool& pool) {
  return orc::createReader(std::make_unique<OrcInput>(std::move(file)),
                           orc::ReaderOptions().setMemoryPool(pool));
}

// An integer, or the interval or timestamp_ntz that Spark stored as one.
Type RecordedType(const orc::Type& type, const Type& stored) {
  if (!type.hasAttributeKey(kSparkTypeAttribute)) return stored;
  const std::optional<Type> recorded = ParseFolderType(type.getAttributeValue(kSparkTypeAttribute));
  return recorded && recorded->layout() == stored.layout() ? *recorded : stored;
}

Type TypeOf(const orc::Type& type) {
  switch (type.getKind()) {
    case orc::BOOLEAN:
      return TypeId::kBoolean;
    case orc::BYTE:
      return TypeId::kByte;
    case orc::SHORT:
      return TypeId::kShort;
    case orc::INT:
      return RecordedType(type, TypeId::kInt);
    case orc::LONG:
      return RecordedType(type, TypeId::kLong);
    case orc::FLOAT:
      return TypeId::kFloat;
    case orc::DOUBLE:
      return TypeId::kDouble;
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR:
      return TypeId::kString;
    case orc::BINARY:
      return TypeId::kBinary;
    case orc::DATE:
      return TypeId::kDate;
    case orc::TIMESTAMP:
    case orc::TIMESTAMP_INSTANT:
      return TypeId::kTimestamp;
    case orc::DECIMAL:
      if (type.getPrecision() == 0 || type.getPrecision() > Type::kMaxPrecision ||
          type.getScale() > type.getPrecision())
        break;
      return Type::Decimal(static_cast<int>(type.getPrecision()),
                           static_cast<int>(type.getScale()));
    case orc::LIST:
      return Type::Array(TypeOf(*type.getSubtype(0)));
    case orc::MAP:
      return Type::Map(TypeOf(*type.getSubtype(0)), TypeOf(*type.getSubtype(1)));
    case orc::STRUCT: {
      std::vector<Field> fields;
      fields.reserve(type.getSubtypeCount());
      for (uint64_t i = 0; i < type.getSubtypeCount(); ++i)
        fields.push_back({type.getFieldName(i), TypeOf(*type.getSubtype(i))});
      return Type::Struct(std::move(fields));
    }
    default:
      break;
  }
  throw std::runtime_error("it has the type " + type.toString());
}

// Hive names its columns _col0, _col1 and so on; a declared table's take their place.
std::vector<Field> FieldsOf(const orc::Reader& reader, const ReadSpec& reading) {
  if (reader.getType().getKind() != orc::STRUCT)
    throw std::runtime_error("its rows have no columns");
  const Type row = TypeOf(reader.getType());
  std::vector<Field> fields(row.fields().begin(), row.fields().end());
  if (std::ranges::all_of(fields,
                          [](const Field& field) { return field.name.starts_with("_col"); })) {
    for (size_t i = 0; i < std::min(fields.size(), reading.orc_names.size()); ++i)
      fields[i].name = reading.orc_names[i];
  }
  return fields;
}

// Sets each row that is not NULL to `value_at(row)`, and the others to zero.
template <class T, class ValueAt>
void Fill(Column& column, const ValueAt& value_at) {
  T* values = column.values.mutable_data<T>();
  const uint8_t* valid = column.validity.data();
  for (size_t row = 0, rows = column.size; row < rows; ++row) {
    values[row] = valid == nullptr || valid[row] != 0 ? static_cast<T>(value_at(row)) : T{};
  }
}

template <class T>
void FillScalars(const orc::ColumnVectorBatch& batch, Column& column) {
  if constexpr (std::is_same_v<T, StringRef>) {
    const auto& strings = static_cast<const orc::StringVectorBatch&>(batch);
    StringHeap heap;
    Fill<T>(column, [&](size_t row) {
      return heap.Add(std::string_view(strings.data[row], strings.length[row]));
    });
    column.strings = heap.owner();
  } else if constexpr (std::is_floating_point_v<T>) {
    Fill<T>(column, [values = static_cast<const orc::DoubleVectorBatch&>(batch).data.data()](
                        size_t row) { return values[row]; });
  } else if constexpr (std::is_same_v<T, Int128>) {
    Fill<T>(column, [values = static_cast<const orc::Decimal128VectorBatch&>(batch).values.data()](
                        size_t row) {
      return Int128{values[row].getHighBits()} << 64 | values[row].getLowBits();
    });
  } else if (column.type.id() == TypeId::kTimestamp) {
    const auto& times = static_cast<const orc::TimestampVectorBatch&>(batch);
    Fill<T>(column, [&](size_t row) {
      return Int128{times.data[row]} * functions::kMicrosPerSecond + times.nanoseconds[row] / 1000;
    });
  } else {
    const int64_t* values = column.type.id() == TypeId::kDecimal
                                ? static_cast<const orc::Decimal64VectorBatch&>(batch).values.data()
                                : static_cast<const orc::LongVectorBatch&>(batch).data.data();
    Fill<T>(column, [values](size_t row) { return values[row]; });
  }
}

void FillLists(const int64_t* offsets, Column& column) {
  Fill<ListRef>(column, [&](size_t row) {
    return ListRef{static_cast<uint32_t>(offsets[row]),
                   static_cast<uint32_t>(offsets[row + 1] - offsets[row])};
  });
}

ColumnPtr Import(const orc::ColumnVectorBatch& batch, const Type& type, size_t rows) {
  auto column = AllocateColumn(type, rows);
  if (batch.hasNulls && rows > 0) {
    column->validity = Buffer::Allocate(rows);
    std::transform(batch.notNull.data(), batch.notNull.data() + rows,
                   column->validity.mutable_data(), [](char is_set) { return is_set != 0; });
  }
  std::vector<const orc::ColumnVectorBatch*> children;
  const int64_t* offsets = nullptr;
  if (type.id() == TypeId::kStruct) {
    const auto& fields = static_cast<const orc::StructVectorBatch&>(batch).fields;
    children.assign(fields.begin(), fields.end());
  } else if (type.id() == TypeId::kArray) {
    const auto& lists = static_cast<const orc::ListVectorBatch&>(batch);
    children = {lists.elements.get()};
    offsets = lists.offsets.data();
  } else if (type.id() == TypeId::kMap) {
    const auto& maps = static_cast<const orc::MapVectorBatch&>(batch);
    children = {maps.keys.get(), maps.elements.get()};
    offsets = maps.offsets.data();
  } else {
    VisitScalar(type.layout(), [&]<class T>(Tag<T>) { FillScalars<T>(batch, *column); });
  }
  if (offsets != nullptr && rows > 0) {
    FillLists(offsets, *column);
    rows = offsets[rows];
  }
  for (size_t i = 0; i < children.size(); ++i)
    column->children.push_back(Import(*children[i], type.fields()[i].type, rows));
  return column;
}

bool HasNanos(const orc::ColumnVectorBatch& batch) {
  if (const auto* times = dynamic_cast<const orc::TimestampVectorBatch*>(&batch)) {
    for (size_t row = 0; row < batch.numElements; ++row) {
      const bool is_valid = !batch.hasNulls || batch.notNull[row] != 0;
      if (is_valid && times->nanoseconds[row] % 1000 != 0) return true;
    }
  } else if (const auto* fields = dynamic_cast<const orc::StructVectorBatch*>(&batch)) {
    return std::ranges::any_of(fields->fields, [](const auto* field) { return HasNanos(*field); });
  } else if (const auto* lists = dynamic_cast<const orc::ListVectorBatch*>(&batch)) {
    return HasNanos(*lists->elements);
  } else if (const auto* maps = dynamic_cast<const orc::MapVectorBatch*>(&batch)) {
    return HasNanos(*maps->keys) || HasNanos(*maps->elements);
  }
  return false;
}

class OrcReader final : public SplitReader {
 public:
  explicit OrcReader(ReadCounters& counters) : counters_(counters) {}

  std::vector<std::optional<Type>> Open(const FileSplit& split,
                                        std::span<const Field> wanted) override {
    keeps_nanos_ = KeepsEveryDigit(split.reading->options);
    batch_.reset();
    rows_.reset();
    if (path_ != split.path) {
      file_ = OpenOrc(OpenFile(split), pool_);
      path_ = split.path;
      fields_ = FieldsOf(*file_, *split.reading);
    }
    if (std::cmp_greater_equal(split.row_group, file_->getNumberOfStripes())) ThrowChanged(path_);
    std::vector<std::optional<Type>> types;
    positions_.clear();
    included_.clear();
    const FieldPositions stored(fields_);
    for (const Field& field : wanted) {
      const size_t position = positions_.emplace_back(stored.Find(field.name));
      types.emplace_back();
      if (position == fields_.size()) continue;
      types.back() = fields_[position].type;
      included_.push_back(position);
    }
    std::ranges::sort(included_);
    included_.erase(std::ranges::unique(included_).begin(), included_.end());
    counters_.bytes +=
        split.stored_bytes * std::ssize(included_) / std::max<int64_t>(1, std::ssize(fields_));
    const auto stripe = file_->getStripe(split.row_group);
    orc::RowReaderOptions options;
    options.include(std::list<uint64_t>(included_.begin(), included_.end()))
        .range(stripe->getOffset(), 1);
    // In the writer's zone, times are the instants that it was given.
    if (!stripe->getWriterTimezone().empty()) options.setTimezoneName(stripe->getWriterTimezone());
    rows_ = file_->createRowReader(options);
    batch_ = rows_->createRowBatch(kBatchRows);
    return types;
  }

  size_t Advance() override { return rows_->next(*batch_) ? batch_->numElements : 0; }

  ColumnPtr Read(size_t column) override {
    const Field& field = fields_[positions_[column]];
    const size_t index =
        std::ranges::lower_bound(included_, positions_[column]) - included_.begin();
    const auto& stored = *static_cast<const orc::StructVectorBatch&>(*batch_).fields[index];
    if (keeps_nanos_ && HasNanos(stored)) FinerThanMicros::Refuse(field.name, path_);
    ColumnPtr read = Import(stored, field.type, batch_->numElements);
    if (file_->getWriterId() == orc::ORC_JAVA_WRITER) RefuseJulianTimes(*read, field.name, path_);
    return read;
  }

 private:
  ReadCounters& counters_;
  OrcPool pool_;
  std::string path_;
  std::unique_ptr<orc::Reader> file_;
  std::vector<Field> fields_;
  std::vector<size_t> positions_;  // In `fields_`, of each wanted column.
  std::vector<size_t> included_;   // And of each column of the batch.
  std::unique_ptr<orc::RowReader> rows_;
  std::unique_ptr<orc::ColumnVectorBatch> batch_;
  bool keeps_nanos_ = false;
};

}  // namespace

void RefuseJulianTimes(const Column& column, std::string_view name, std::string_view path) {
  if (!HasEarlyTime(column)) return;
  throw Error(
      "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
      fmt::format("Column `{}` of {} holds a date before 1582-10-15 or a time before 1900. Spark "
                  "keeps these in ORC in the Julian calendar, which is not supported. Use Parquet.",
                  name, path));
}

void DescribeOrc(const TableSource& source, std::span<DataFile> files) {
  source.options.Refuse({"orc.force.positional.evolution"});
  const auto reading = std::make_shared<ReadSpec>(*files[0].reading);
  for (const Field& field : StoredFields(source, files[0]))
    reading->orc_names.push_back(field.name);
  const int threads = std::max(source.threads, RequestsAtOnce(source.path));
  ForEachInParallel(files.size(), threads, [&](size_t i) {
    DataFile& file = files[i];
    file.reading = reading;
    OrcPool pool;
    try {
      const auto reader = OpenOrc(OpenFile(file.listed.path, *reading), pool);
      file.fields = FieldsOf(*reader, *reading);
      for (uint64_t index = 0; index < reader->getNumberOfStripes(); ++index) {
        const auto stripe = reader->getStripe(index);
        file.pieces.push_back({static_cast<int64_t>(stripe->getNumberOfRows()),
                               static_cast<int64_t>(stripe->getLength())});
      }
    } catch (...) {
      RethrowNamingFile(file.listed.path);
    }
  });
}

std::unique_ptr<SplitReader> MakeOrcReader(ReadCounters& counters) {
  return std::make_unique<OrcReader>(counters);
}

}  // namespace skewproof::io
