#include "formats/formats.hpp"

#include <fmt/format.h>

#include <array>
#include <laptime/profiling/error.hpp>

#include "formats/replace_file.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

// An ending comes before any shorter one that it contains.
constexpr std::array<Format, 5> formats{{{".trace.json", write_trace, Format::Timeline::drawn},
                                         {".json", write_json, Format::Timeline::held},
                                         {".html", write_html, Format::Timeline::ignored},
                                         {".csv", write_csv, Format::Timeline::ignored},
                                         {".txt", write_table, Format::Timeline::ignored}}};

constexpr Format table_on_a_stream{"", write_table, Format::Timeline::ignored};

}  // namespace

const Format* format_named_by(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  for (const Format& format : formats) {
    const std::size_t size = format.ending.size();
    if (name.size() >= size && name.substr(name.size() - size) == format.ending) return &format;
  }
  return nullptr;
}

const Format& output_format(const std::filesystem::path& path) {
  if (const Format* format = format_named_by(path)) return *format;
  if (is_stream(path)) return table_on_a_stream;
  throw InputError(fmt::format("cannot write {}: the name must end in one of {}", path.string(),
                               format_endings()));
}

std::string format_endings() {
  std::string list;
  for (const Format& format : formats) list.append(list.empty() ? "" : ", ").append(format.ending);
  return list;
}

}  // namespace laptime::detail
