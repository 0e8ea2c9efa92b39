#include <ostream>

#include "formats/formats.hpp"
#include "formats/html/page.hpp"
#include "formats/html/page_data.hpp"
#include "formats/html/title.hpp"

namespace laptime::detail {

void write_html(std::ostream& out, const Profile& profile) {
  const std::vector<Section> sections = make_sections(profile);
  std::string_view rest = html_page();
  const auto write_through = [&](std::string_view tag) {
    const std::size_t end = rest.find(tag) + tag.size();
    out << rest.substr(0, end);
    rest.remove_prefix(end);
  };
  write_through("<title>");
  out << page::title_of(profile, sections) << " - ";
  write_through(R"(<script id="profile" type="application/json">)");
  out << page::profile_json(profile, sections) << rest;
}

}  // namespace laptime::detail
