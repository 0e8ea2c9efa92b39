#pragma once

#include "model/findings/evidence.hpp"

/// Findings on calls that are far slower than their like, or too small to be worth making.
namespace laptime::detail {

Finding slow_first_call(const Section& section, const ThreadGroup& group);
Finding late_outlier(const Section& section, const ThreadGroup& group);
Finding tiny_blas_calls(const Section& section, const ThreadGroup& group);

}  // namespace laptime::detail
