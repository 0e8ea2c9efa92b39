#pragma once

#include "gpu_runtime/runtime.hpp"
#include "kernels.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

std::unique_ptr<SparseProduct> make_sparse_product(const CsrStorage& matrix);

}  // namespace laptime::detail::LAPTIME_VENDOR
