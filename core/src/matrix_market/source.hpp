#pragma once

#include <filesystem>
#include <laptime/core/csr.hpp>
#include <memory>
#include <string>
#include <string_view>

struct gzFile_s;

/// Reading Matrix Market from something other than a path, as the program does from archives.
namespace laptime::detail {

/// Bytes that can be read once. Its calls throw InputError.
class LAPTIME_EXPORT Source {
 public:
  explicit Source(std::string name) : name_(std::move(name)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// For messages.
  const std::string& name() const noexcept { return name_; }

  /// The first bytes, enough to tell a format by, which `read` will still give. Call it before
  /// that.
  std::string_view start();

  /// Gives up to `size` bytes, and none only at the end.
  std::size_t read(char* bytes, std::size_t size);

 private:
  virtual std::size_t fetch(char* bytes, std::size_t size) = 0;

  std::string name_;
  std::string start_;
  std::size_t start_read_ = 0;
};

/// A plain or gzipped file; "-" is standard input.
class LAPTIME_EXPORT FileSource final : public Source {
 public:
  explicit FileSource(const std::filesystem::path& path);

 private:
  std::size_t fetch(char* bytes, std::size_t size) override;

  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

struct FileColumn {
  std::vector<double> values;
  Index columns = 1;  ///< How many the file has. A file of one row counts as one column.
};

/// As read_matrix_market() and read_matrix_market_column().
LAPTIME_EXPORT CsrData read_matrix(Source& source);
LAPTIME_EXPORT FileColumn read_column(Source& source, Index column);

}  // namespace laptime::detail
