// Any bytes give an InputError or a profile that every report takes and that saves unchanged.

#include <laptime/laptime.hpp>
#include <laptime/profiling/diff.hpp>
#include <sstream>

#include "formats/diff/diff_formats.hpp"
#include "formats/formats.hpp"
#include "formats/text/report.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace laptime;
  Profile profile;
  try {
    profile = Profile::from_json({reinterpret_cast<const char*>(bytes), size});
  } catch (const InputError&) {
    return 0;
  }
  const std::string saved = profile.to_json();
  if (Profile::from_json(saved).to_json() != saved) std::abort();

  std::ostringstream out;
  for (const auto write :
       {detail::write_table, detail::write_csv, detail::write_trace, detail::write_html}) {
    write(out, profile);
  }
  detail::ReportOptions options;
  options.most_lines = detail::default_report_lines;
  options.with_metadata = true;
  options.as_markdown = size % 2 == 0;
  if (size % 3 == 0) options.filter = "s/p";
  for (const auto write :
       {detail::write_report, detail::write_names_csv, detail::write_names_json}) {
    write(out, profile, options);
  }
  try {
    const Diff diff = compare({profile, profile}, {profile});
    if (!diff.regressions(0).empty()) std::abort();
    out << diff;
    detail::write_diff_json(out, diff);
    detail::write_diff_markdown(out, diff);
  } catch (const InputError&) {
    // It has no regions.
  }
  return 0;
}
