#include "column/column_builder.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "common/memory_budget.h"

namespace skewproof {
namespace {

Buffer Regrown(const Buffer& old, size_t used_bytes, size_t bytes) {
  Buffer grown = Buffer::Allocate(bytes);
  if (used_bytes > 0) std::memcpy(grown.mutable_data(), old.data(), used_bytes);
  return grown;
}

}  // namespace

ColumnBuilder::ColumnBuilder(Type type) : column_{.type = std::move(type)} {
  for (const Field& field : column_.type.fields()) children_.emplace_back(field.type);
}

void ColumnBuilder::Reserve(size_t rows) {
  if (rows <= capacity_) return;
  // Rows are counted in 32 bits. A task that gets here is cut again.
  if (rows > UINT32_MAX) throw OutOfBudget(static_cast<int64_t>(rows), UINT32_MAX);
  if (const size_t width = ValueWidth(column_.type.layout()); width > 0) {
    column_.values = Regrown(column_.values, size() * width, rows * width);
  }
  if (column_.validity) column_.validity = Regrown(column_.validity, size(), rows);
  capacity_ = rows;
}

size_t ColumnBuilder::Extend(size_t count) {
  if (size() + count > capacity_) Reserve(std::max(size() + count, capacity_ * 2));
  if (column_.validity) std::memset(column_.validity.mutable_data() + size(), 1, count);
  return std::exchange(column_.size, size() + count);
}

uint8_t* ColumnBuilder::Validity() {
  if (!column_.validity) column_.validity = Buffer::Filled(capacity_, 1);
  return column_.validity.mutable_data();
}

template <class RowOf>
void ColumnBuilder::AppendPlain(const Column& plain, size_t count, RowOf row_of) {
  if (count == 0) return;
  const size_t first = Extend(count);
  if (const uint8_t* valid = plain.validity.data()) {
    bool all_valid = !column_.validity;
    for (size_t i = 0; i < count && all_valid; ++i) all_valid = valid[row_of(i)] != 0;
    if (!all_valid) {
      uint8_t* out = Validity() + first;
      for (size_t i = 0; i < count; ++i) out[i] = valid[row_of(i)];
    }
  }
  if (!column_.type.is_nested()) {
    VisitScalar(column_.type.layout(), [&]<class T>(Tag<T>) {
      const T* __restrict values = plain.values.data<T>();
      T* __restrict out = column_.values.mutable_data<T>() + first;
      for (size_t i = 0; i < count; ++i) out[i] = values[row_of(i)];
      if constexpr (std::is_same_v<T, StringRef>) {
        for (size_t i = 0; i < count; ++i) {
          if (!out[i].is_inline()) out[i] = heap_.Add(out[i]);
        }
      }
    });
    return;
  }
  BudgetVector<RowIndex> items;
  if (column_.type.layout() == Layout::kStruct) {
    items.resize(count);
    for (size_t i = 0; i < count; ++i) items[i] = static_cast<RowIndex>(row_of(i));
  } else {
    const auto* lists = plain.values.data<ListRef>();
    ListRef* out = column_.values.mutable_data<ListRef>() + first;
    const size_t earlier_items = children_[0].size();
    size_t new_items = 0;
    for (size_t i = 0; i < count; ++i) {
      out[i] = {static_cast<uint32_t>(earlier_items + new_items), lists[row_of(i)].size};
      new_items += out[i].size;
    }
    items.resize(new_items);
    RowIndex* next = items.data();
    for (size_t i = 0; i < count; ++i) {
      const ListRef list = lists[row_of(i)];
      std::iota(next, next + list.size, list.offset);
      next += list.size;
    }
  }
  for (size_t i = 0; i < children_.size(); ++i) children_[i].Append(*plain.children[i], items);
}

void ColumnBuilder::Append(const Column& source) {
  if (source.is_plain()) {
    AppendPlain(source, source.size, [](size_t i) { return i; });
  } else if (source.encoding == Encoding::kDictionary) {
    Append(*source.base, {source.indices.data<RowIndex>(), source.size});
  } else {
    Append(*source.base, BudgetVector<RowIndex>(source.size, 0));
  }
}

void ColumnBuilder::Append(const Column& source, Rows rows) {
  if (source.is_plain()) {
    AppendPlain(source, rows.size(), [row = rows.data()](size_t i) { return row[i]; });
    return;
  }
  BudgetVector<RowIndex> entries(rows.size());
  for (size_t i = 0; i < rows.size(); ++i)
    entries[i] = static_cast<RowIndex>(source.PlainRow(rows[i]));
  Append(*source.base, entries);
}

void ColumnBuilder::AppendNulls(size_t count) {
  if (count == 0) return;
  const size_t first = Extend(count);
  std::memset(Validity() + first, 0, count);
  if (const size_t width = ValueWidth(column_.type.layout()); width > 0) {
    std::memset(column_.values.mutable_data() + first * width, 0, count * width);
  } else {
    for (ColumnBuilder& child : children_) child.AppendNulls(count);
  }
}

void ColumnBuilder::AppendValue(const Value& value) {
  if (value.is_null()) return AppendNulls(1);
  const size_t row = Extend(1);
  if (column_.type.is_nested()) {
    const std::vector<Value>& items = value.items();
    if (column_.type.layout() == Layout::kList) {
      column_.values.mutable_data<ListRef>()[row] = {
          static_cast<uint32_t>(children_[0].size()),
          static_cast<uint32_t>(items.size() / children_.size())};
    }
    for (size_t i = 0; i < items.size(); ++i) children_[i % children_.size()].AppendValue(items[i]);
    return;
  }
  VisitScalar(column_.type.layout(), [&]<class T>(Tag<T>) {
    T& out = column_.values.mutable_data<T>()[row];
    if constexpr (std::is_same_v<T, StringRef>) {
      out = heap_.Add(value.bytes());
    } else if constexpr (std::is_floating_point_v<T>) {
      out = static_cast<T>(value.real());
    } else {
      out = static_cast<T>(value.integer());
    }
  });
}

size_t ColumnBuilder::allocated_bytes() const {
  size_t bytes = column_.values.size() + column_.validity.size() + heap_.allocated_bytes();
  for (const ColumnBuilder& child : children_) bytes += child.allocated_bytes();
  return bytes;
}

const Column& ColumnBuilder::view() {
  column_.children.clear();
  for (ColumnBuilder& child : children_) {
    column_.children.push_back(std::make_shared<Column>(child.view()));
  }
  return column_;
}

ColumnPtr ColumnBuilder::Finish() {
  Reserve(1);  // Even an empty column has a buffer.
  auto column = std::make_shared<Column>(std::exchange(column_, {.type = column_.type}));
  if (heap_.allocated_bytes() > 0) column->strings = heap_.owner();
  column->children.clear();
  for (ColumnBuilder& child : children_) column->children.push_back(child.Finish());
  heap_ = {};
  capacity_ = 0;
  return column;
}

}  // namespace skewproof
