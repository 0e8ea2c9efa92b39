#include <ostream>

#include "formats/formats.hpp"
#include "formats/html/page.hpp"
#include "formats/html/page_data.hpp"

namespace laptime::detail {

void write_html(std::ostream& out, const Profile& profile) {
  constexpr std::string_view data_element = R"(<script id="profile" type="application/json">)";
  const std::string_view page = html_page();
  const std::size_t inside = page.find(data_element) + data_element.size();
  out << page.substr(0, inside);
  write_page_data(out, profile);
  out << page.substr(inside);
}

}  // namespace laptime::detail
