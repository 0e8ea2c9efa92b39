#include <algorithm>

#include "gpu/description.hpp"
#include "gpu/sparse_matrix.hpp"

namespace laptime::attach::gpu {
namespace {

struct DenseOperand {
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  const DataType* type = &unknown_type;
  int batch = 1;
  bool is_shared = false;

  double bytes() const noexcept {
    return static_cast<double>(rows) * static_cast<double>(columns) * type->bytes *
           (is_shared ? 1 : batch);
  }
};

struct SparseProblem {
  SparseMatrix matrix;
  int matrix_batch = 1;
  DenseOperand input;
  DenseOperand output;
};

/// One that cannot be read keeps the unknown type.
DenseOperand dense_operand_of(void* descriptor, bool is_vector,
                              const VendorLibrary& library) noexcept {
  DenseOperand operand;
  void* on_device = nullptr;
  std::int64_t stride = 0;
  int type = 0;
  int order = 0;
  if (descriptor == nullptr) return {};
  const int status = is_vector ? library.get_vector(descriptor, &operand.rows, &on_device, &type)
                               : library.get_matrix(descriptor, &operand.rows, &operand.columns,
                                                    &stride, &on_device, &type, &order);
  if (status != 0) return {};
  operand.type = type_with_code(type);
  if (!is_vector && library.get_matrix_batch(descriptor, &operand.batch, &stride) == 0) {
    operand.is_shared = stride == 0;
  }
  operand.batch = std::max(operand.batch, 1);
  return operand;
}

std::optional<SparseProblem> problem_in_descriptors(const Arguments& arguments,
                                                    const VendorLibrary& library) noexcept {
  void* const descriptor = arguments.get<void*>('M');
  const std::optional<SparseMatrix> matrix = sparse_matrix_of(descriptor, library);
  if (!matrix) return std::nullopt;
  const bool has_vectors = arguments.has('v');
  const auto operand = [&](int which) {
    return dense_operand_of(arguments.get<void*>(has_vectors ? 'v' : 'w', which), has_vectors,
                            library);
  };
  SparseProblem problem{*matrix, 1, operand(0), operand(1)};
  if (problem.output.batch > 1 &&
      library.get_sparse_batch(descriptor, &problem.matrix_batch) != 0) {
    problem.matrix_batch = 1;
  }
  return problem;
}

/// The older routines take the arrays themselves, with 32-bit indices.
SparseProblem problem_in_arguments(const Arguments& arguments) noexcept {
  const DataType* const type = type_with_letter(arguments.variant.precision);
  const std::int64_t rows = arguments.size('m');
  const std::int64_t block = arguments.size('q', 1);
  const SparseMatrix matrix = compressed_blocks("", {rows, arguments.size('n', rows)},
                                                arguments.size('e'), {block, block}, type, 4, 4);
  const std::int64_t columns = arguments.size('r', 1);
  return {matrix, 1, {matrix.columns, columns, type}, {matrix.rows, columns, type}};
}

/// As for laptime's own product: a multiplication and an addition for each entry, and each operand
/// moved once.
Work work_of(const SparseProblem& problem) noexcept {
  const auto& [matrix, matrix_batch, input, output] = problem;
  if (input.type == &unknown_type || output.type == &unknown_type) return {};
  if (matrix.rows <= 0 || matrix.columns <= 0 || output.columns <= 0) return {};
  const bool knows_values = matrix.type != &unknown_type;
  const double real_products = ((knows_values ? matrix.type : input.type)->is_complex() ? 2 : 1) *
                               (input.type->is_complex() ? 2 : 1);
  return {
      knows_values ? std::max(matrix_batch, 1) * matrix.bytes + input.bytes() + output.bytes() : 0,
      2 * real_products * static_cast<double>(matrix.entries) *
          static_cast<double>(output.columns) * output.batch};
}

}  // namespace

Description describe_sparse(const Arguments& arguments, const VendorLibrary& library) noexcept {
  const bool has_descriptors = arguments.has('M');
  const std::optional<SparseProblem> problem = has_descriptors
                                                   ? problem_in_descriptors(arguments, library)
                                                   : problem_in_arguments(arguments);
  if (!problem) return {};
  const SparseMatrix& matrix = problem->matrix;
  Description call;
  if (has_descriptors) {
    const DataType* const values = matrix.type != &unknown_type ? matrix.type : nullptr;
    call.variety = {matrix.format, {values, problem->input.type, problem->output.type}};
  }
  call.shape.letters = arguments.letters();
  call.shape.sizes = {
      matrix.rows, matrix.columns, matrix.entries,
      arguments.has('w') || arguments.has('r') ? problem->output.columns : Shape::none};
  if (arguments.routine.form != Form::sparse_analysis) call.work = work_of(*problem);
  return call;
}

}  // namespace laptime::attach::gpu
