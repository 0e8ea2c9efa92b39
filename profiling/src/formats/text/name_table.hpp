#pragma once

#include "formats/text/page.hpp"
#include "formats/text/report.hpp"
#include "model/name_sums.hpp"

namespace laptime::detail {

/// The group's names, summed over the paths that pass the options' filter, without those below the
/// least share. The hottest comes first.
std::vector<NameSum> chosen_names(const Section& section, const ThreadGroup& group,
                                  const ReportOptions& options, Shapes shapes);

/// Lists the first `most` names. With `sums_rest`, one more line stands for the others.
Grid name_grid(const Section& section, const std::vector<NameSum>& names, std::size_t most,
               bool sums_rest);

}  // namespace laptime::detail
