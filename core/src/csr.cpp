#include <fmt/format.h>

#include <algorithm>
#include <laptime/core/csr.hpp>

#include "kernels.hpp"
#include "peaks.hpp"

namespace laptime {
namespace {

std::shared_ptr<detail::CsrStorage> with_product(detail::CsrStorage arrays) {
  auto storage = std::make_shared<detail::CsrStorage>(std::move(arrays));
  detail::declare_own_precision(storage->values.executor()->profiler());
  if (storage->values.size() > 0) {
    storage->product = detail::kernels_for(*storage->values.executor()).make_product(*storage);
  }
  return storage;
}

/// Array has no read-only form, and a Csr never writes.
template <class Element>
Array<Element> view_of(const std::shared_ptr<Executor>& executor, const Element* data,
                       std::size_t size) {
  return Array<Element>::view(executor, const_cast<Element*>(data), size);
}

}  // namespace

void CsrData::validate() const {
  if (rows < 0 || columns < 0) throw InputError("a matrix cannot have a negative size");
  if (row_offsets.size() != static_cast<std::size_t>(rows) + 1 || row_offsets.front() != 0 ||
      !std::is_sorted(row_offsets.begin(), row_offsets.end())) {
    throw InputError(fmt::format("{} rows need one row offset more, rising from 0", rows));
  }
  const auto entries = static_cast<std::size_t>(row_offsets.back());
  if (column_indices.size() != entries || values.size() != entries) {
    throw InputError(
        fmt::format("the row offsets end at {}, but there are {} column indices and {} values",
                    entries, column_indices.size(), values.size()));
  }
  for (const Index column : column_indices) {
    if (column < 0 || column >= columns) {
      throw InputError(
          fmt::format("column index {} is outside a matrix of {} columns", column, columns));
    }
  }
}

Csr::Csr(const std::shared_ptr<Executor>& executor, const CsrData& data) {
  data.validate();
  storage_ = with_product({data.rows,
                           data.columns,
                           {executor, data.row_offsets},
                           {executor, data.column_indices},
                           {executor, data.values},
                           nullptr});
}

Csr Csr::view(const std::shared_ptr<Executor>& executor, Index rows, Index columns, Index nonzeros,
              const Index* row_offsets, const Index* column_indices, const double* values) {
  if (rows < 0 || columns < 0 || nonzeros < 0)
    throw InputError("a matrix cannot have a negative size");
  const auto entries = static_cast<std::size_t>(nonzeros);
  return Csr(with_product(
      {rows, columns, view_of(executor, row_offsets, static_cast<std::size_t>(rows) + 1),
       view_of(executor, column_indices, entries), view_of(executor, values, entries), nullptr}));
}

const std::shared_ptr<Executor>& Csr::executor() const noexcept {
  return storage_->values.executor();
}

Index Csr::rows() const noexcept { return storage_->rows; }

Index Csr::columns() const noexcept { return storage_->columns; }

Index Csr::nonzeros() const noexcept { return static_cast<Index>(storage_->values.size()); }

void Csr::apply(const Vector& x, Vector& y) const {
  detail::check_operand("x", x, columns(), *executor());
  detail::check_operand("y", y, rows(), *executor());
  if (detail::overlap(x, y)) throw InputError("x and y must not share memory");
  const auto region = executor()->profiler().operation("spmv", detail::work_of(*storage_));
  detail::multiply(*storage_, x.data(), y.data());
}

CsrData Csr::to_host() const {
  return {rows(), columns(), storage_->row_offsets.to_host(), storage_->column_indices.to_host(),
          storage_->values.to_host()};
}

}  // namespace laptime
