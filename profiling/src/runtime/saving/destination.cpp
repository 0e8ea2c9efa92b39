#include "runtime/saving/destination.hpp"

#include <unistd.h>

#include "formats/descriptor.hpp"
#include "formats/formats.hpp"
#include "formats/replace_file.hpp"
#include "formats/written_text.hpp"
#include "runtime/file_names.hpp"

namespace laptime::detail {

Destination::Destination(std::string entry, bool is_exact)
    : entry_(std::move(entry)), is_exact_(is_exact) {
  if (entry_ == "stderr" && !is_exact_) return;
  is_stream_ = detail::is_stream(entry_);
  const std::filesystem::path name = name_in_this_process();
  Profile::check_destination(name);
  is_stream_ = detail::is_stream(name);
  if (name.is_relative() && name != "-") folder_ = std::filesystem::current_path();
  path_ = folder_ / name;
  is_trace_ = output_format(name).is_trace();
}

std::filesystem::path Destination::name_in_this_process() const {
  return is_exact_ || is_stream_ ? entry_ : expand_file_name_for_rank(entry_);
}

void Destination::claim() {
  if (is_exact_ || is_stream_) return;
  claim_ = NameClaim::on(folder_ / name_in_this_process());
  path_ = claim_->path();
}

void Destination::save(const Profile& profile) const {
  if (path_.empty()) {
    return write_to_descriptor(STDERR_FILENO,
                               text_written_by([&](std::ostream& out) { out << profile; }));
  }
  profile.save(path_);
  if (claim_) claim_->note_saved();
}

}  // namespace laptime::detail
