#include <algorithm>
#include <optional>

#include "gpu/description.hpp"

namespace laptime::attach::gpu {
namespace {

using Types = std::array<const DataType*, 3>;

bool are_known(const Types& types) noexcept {
  return std::find(types.begin(), types.end(), &unknown_type) == types.end();
}

/// Where a routine has type arguments at all, that of A stands for the others that it lacks.
Types types_of(const Arguments& arguments) noexcept {
  const auto type = [&](char role, const DataType* otherwise) {
    return arguments.has(role) ? type_with_code(arguments.get<int>(role)) : otherwise;
  };
  const DataType* const first = type('A', type_with_letter(arguments.variant.precision));
  return {first, type('B', first), arguments.has('F') ? type_with_letter('S') : type('C', first)};
}

/// An operand with a stride of 0 is shared by the whole batch, and counts once.
double strided_bytes(const Arguments& arguments, const blas::Problem& p, const Types& types,
                     double batch) noexcept {
  std::array<double, 3> elements{p.m * p.k, p.k * p.n, 2 * p.m * p.n};
  if (arguments.routine.form == Form::gemv) {
    const bool transposes = arguments.get<int>('T') != 0;
    elements = {p.m * p.n, transposes ? p.m : p.n, transposes ? p.n : p.m};
  }
  double bytes = 0;
  for (std::size_t operand = 0; operand < 3; ++operand) {
    const char stride = "xyz"[operand];
    const bool is_shared = arguments.has(stride) && arguments.get<std::int64_t>(stride) == 0;
    bytes += elements[operand] * types[operand]->bytes * (is_shared ? 1 : batch);
  }
  return bytes;
}

/// The arrays of sizes lie on the host. The shape is the number of groups, and that of products.
void describe_groups(const Arguments& arguments, const Types& types, Description& call) noexcept {
  const std::int64_t groups = call.shape.sizes[0] = arguments.size('b');
  for (const char role : {'m', 'n', 'k', 'g'}) {
    if (arguments.get<void*>(role) == nullptr) return;
  }
  std::int64_t products = 0;
  Work work;
  for (std::int64_t group = 0; group < groups; ++group) {
    const auto size = [&](char role) -> std::int64_t {
      return arguments.variant.is_wide ? arguments.get<const std::int64_t*>(role)[group]
                                       : arguments.get<const std::int32_t*>(role)[group];
    };
    if (std::min({size('m'), size('n'), size('k'), size('g')}) < 0) return;
    if (__builtin_add_overflow(products, size('g'), &products)) return;
    const blas::Problem problem{static_cast<double>(size('m')), static_cast<double>(size('n')),
                                static_cast<double>(size('k'))};
    if (problem.m * problem.n * problem.k == 0 || size('g') == 0) continue;
    const auto batch = static_cast<double>(size('g'));
    work.bytes += strided_bytes(arguments, problem, types, batch);
    work.flops += batch * blas::flops_of(blas::gemm(problem), types[0]->is_complex());
  }
  call.shape.sizes[1] = products;
  if (are_known(types)) call.work = work;
}

struct Layout {
  const DataType* type;
  std::int64_t rows;
  std::int64_t columns;
  std::int32_t batch;
  bool is_shared;

  double bytes(double products) const noexcept {
    return static_cast<double>(rows) * static_cast<double>(columns) * type->bytes *
           (is_shared ? 1 : products);
  }
};

template <class Getter, class Value>
bool read_attribute(const Getter& getter, void* descriptor, int attribute, Value& value) noexcept {
  std::size_t written = 0;
  return descriptor != nullptr &&
         getter(descriptor, attribute, &value, sizeof value, &written) == 0;
}

std::optional<Layout> layout_of(void* descriptor, const VendorLibrary& library) noexcept {
  const auto read = [&](int attribute, auto& value) {
    return read_attribute(library.get_layout, descriptor, attribute, value);
  };
  Layout layout{};
  std::int32_t type = 0;
  std::int64_t stride = 0;
  if (!read(VendorLibrary::type, type) || !read(VendorLibrary::rows, layout.rows) ||
      !read(VendorLibrary::columns, layout.columns) || !read(VendorLibrary::batch, layout.batch)) {
    return std::nullopt;
  }
  layout.type = type_with_code(type);
  if (layout.batch <= 1) {
    layout.is_shared = true;
  } else if (read(VendorLibrary::stride, stride) && stride == 0) {
    // Older versions have only strided batches, and not this attribute.
    std::uint32_t has_pointer_array = 0;
    layout.is_shared =
        !read(VendorLibrary::batch_mode, has_pointer_array) || has_pointer_array == 0;
  }
  return layout;
}

}  // namespace

Description describe_dense(const Arguments& arguments) noexcept {
  Description call;
  const Types types = types_of(arguments);
  if (arguments.has('A')) call.variety.types = types;
  if (arguments.routine.form == Form::grouped_gemm) {
    describe_groups(arguments, types, call);
    return call;
  }
  call.shape.letters = arguments.letters();
  bool has_work = are_known(types);
  std::size_t sizes = 0;
  for (const char role : arguments.routine.arguments) {
    if (std::string_view("mnkrlub").find(role) == std::string_view::npos) continue;
    const std::int64_t size = call.shape.sizes[sizes++] = arguments.size(role);
    // The libraries return at once from an empty problem, but a band may be of no width.
    const blas::Counter count = arguments.routine.count;
    const bool is_width =
        role == 'l' || role == 'u' || (role == 'k' && (count == blas::sbmv || count == blas::tbmv));
    has_work &= size >= (is_width ? 0 : 1);
  }
  if (!has_work) return call;
  const auto size = [&](char role) { return static_cast<double>(arguments.size(role)); };
  const bool is_left = !arguments.has('S') || call.shape.letter(0) == 'L';
  const blas::Problem problem{size('m'), size('n'), size('k'), size('r'),
                              size('l'), size('u'), is_left};
  const blas::Count count = arguments.routine.count(problem);
  const double batch = arguments.has('b') ? size('b') : 1;
  call.work = {arguments.routine.form == Form::dense
                   ? batch * count.elements * types[0]->bytes
                   : strided_bytes(arguments, problem, types, batch),
               batch * blas::flops_of(count, types[0]->is_complex())};
  // The result of a rank-k update may have a type of its own.
  if (arguments.routine.count == blas::syrk) {
    call.work.bytes +=
        (count.elements - problem.n * problem.k) * (types[2]->bytes - types[0]->bytes);
  }
  return call;
}

/// D = A B + C, in which only the product's flops count, as in gemm.
Description describe_matmul(const Arguments& arguments, const VendorLibrary& library) noexcept {
  std::array<Layout, 4> layouts{};
  for (int operand = 0; operand < 4; ++operand) {
    const std::optional<Layout> layout = layout_of(arguments.get<void*>('L', operand), library);
    if (!layout) return {};
    layouts[operand] = *layout;
  }
  const auto& [a, b, c, d] = layouts;
  std::uint32_t transposes_a = 0;
  std::uint32_t transposes_b = 0;
  void* const product = arguments.get<void*>('P');
  if (!read_attribute(library.get_matmul, product, VendorLibrary::transposes_a, transposes_a) ||
      !read_attribute(library.get_matmul, product, VendorLibrary::transposes_b, transposes_b)) {
    return {};
  }
  Description call;
  call.variety.types = {a.type, b.type, d.type};
  call.shape.letters =
      Arguments::letter_for('T', transposes_a) | Arguments::letter_for('T', transposes_b) << 8;
  const std::int64_t k = transposes_a != 0 ? a.rows : a.columns;
  call.shape.sizes = {d.rows, d.columns, k, d.batch != 1 ? d.batch : Shape::none};
  if (!are_known(call.variety.types) || std::min({d.rows, d.columns, k}) <= 0 || d.batch <= 0)
    return call;
  const blas::Problem problem{static_cast<double>(d.rows), static_cast<double>(d.columns),
                              static_cast<double>(k)};
  call.work = {a.bytes(d.batch) + b.bytes(d.batch) + c.bytes(d.batch) + d.bytes(d.batch),
               d.batch * blas::flops_of(blas::gemm(problem), a.type->is_complex())};
  return call;
}

}  // namespace laptime::attach::gpu
