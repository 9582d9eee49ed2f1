#pragma once

// Open files. Every failure is an Error that names the file.

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/type.h"

namespace skewproof::io {

/// Tells whether a path still holds the file that it held.
struct FileVersion {
  int64_t bytes = 0;
  int64_t modified_nanos = 0;
  uint64_t inode = 0;

  bool operator==(const FileVersion&) const = default;
};

/// For one thread at a time.
class InputFile {
 public:
  InputFile(std::string path, FileVersion version) : path_(std::move(path)), version_(version) {}
  virtual ~InputFile() = default;
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& path() const { return path_; }
  const FileVersion& version() const { return version_; }
  /// Reads exactly `bytes`.
  virtual void Read(int64_t offset, size_t bytes, void* out) const = 0;

 private:
  std::string path_;
  FileVersion version_;
};

/// A new file, or a stream. Write much at a time. Without Close, the file may be incomplete.
class Output {
 public:
  Output() = default;
  virtual ~Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;

  void Write(std::span<const std::string_view> pieces);
  void Write(std::string_view bytes) { Write({&bytes, 1}); }
  /// Some file systems report a failed write only here.
  virtual void Close() = 0;
  int64_t position() const { return position_; }

 private:
  virtual void Put(std::span<const std::string_view> pieces) = 0;

  int64_t position_ = 0;
};

/// `stream` must outlive the result.
std::unique_ptr<Output> OutputTo(std::ostream& stream);

/// Whether readers pass over a file or folder of this name, as Spark's do.
bool IsHiddenName(std::string_view name);

/// The form in which names that differ only in letter case are equal.
std::string FoldName(std::string_view name);

/// The position of the field of that name in any letter case, or the number of fields.
size_t FindField(std::span<const Field> fields, std::string_view name);

/// FindField for many names, each in constant time.
class FieldPositions {
 public:
  explicit FieldPositions(std::span<const Field> fields);
  size_t Find(const std::string& name) const;

 private:
  size_t count_;
  std::unordered_map<std::string, size_t> by_name_;
  std::unordered_map<std::string, size_t> by_folded_name_;
};

[[noreturn]] void ThrowWriteFailed(std::string_view path, int error_number);

}  // namespace skewproof::io
