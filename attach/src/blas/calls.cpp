#include <cstring>

#include "blas/decoder.hpp"
#include "blas/library_threads.hpp"
#include "session/library_call.hpp"

namespace laptime::attach {
namespace blas {
namespace {

/// All calls of one routine in one precision, whichever library and interface they go to.
struct Names {
  Names(const std::string& routine, const char* precision)
      : plain(routine), query(routine + " (workspace query)"), shapes(routine, precision) {}

  std::string plain;
  std::string query;
  ShapeNames shapes;
};

struct Watched {
  Decoder decoder;
  Names& names;
};

constexpr std::size_t variant_count = 16;
std::atomic<Names*> names_by_routine[routine_count][all_precisions.size()];
std::atomic<Watched*> watched_by_routine[routine_count][variant_count];

Watched first_call_of(const Slot& slot) {
  const Routine& routine = routines[slot.routine.index];
  const Variant variant = Variant::unpacked(slot.routine.variant);
  note_threads_of(*slot.library);
  return {Decoder(routine, variant),
          made_once(names_by_routine[slot.routine.index][variant.precision], [&] {
            std::string name(routine.name);
            name[name.find('?')] = all_precisions[variant.precision];
            // These two sum single-precision data in double precision.
            const bool is_double = variant.is_double() || name == "dsdot" || name == "sdsdot";
            return Names(name, is_double ? "fp64" : "fp32");
          })};
}

/// Depending on a setting, MKL's Fortran interface takes the address of a complex result as its
/// first argument. The size may then be in either place.
bool may_have_hidden_result(const Slot& slot) noexcept {
  return routines[slot.routine.index].kind == Kind::complex_result &&
         !Variant::unpacked(slot.routine.variant).is_c &&
         std::strncmp(slot.library_name, "libmkl", 6) == 0;
}

bool before(Call& call) noexcept try {
  const RoutineId id = call.slot.routine;
  if (id.index == error_handler) {
    // The call has failed, and the handler may never return to it.
    if (library_call::is_nested(call)) library_call::abandon();
    return false;
  }
  if (library_call::is_nested(call)) return false;
  Profiler* const recording = profiler();
  if (recording == nullptr) return false;
  Watched& watched =
      made_once(watched_by_routine[id.index][id.variant], [&] { return first_call_of(call.slot); });
  call.state = &watched;
  if (watched.decoder.is_query(call))
    return library_call::begin(call, *recording, watched.names.query);
  if (may_have_hidden_result(call.slot))
    return library_call::begin(call, *recording, watched.names.plain);
  const Shape shape = watched.decoder.shape_of(call);
  const ShapeNames::Named named =
      watched.names.shapes.find(shape, [&] { return watched.decoder.work_of(shape); });
  call.work = named.work;
  return library_call::begin(call, *recording, named.name);
} catch (const std::bad_alloc&) {
  return false;
}

void after(Call& call, Word result) noexcept {
  library_call::end(call,
                    static_cast<const Watched*>(call.state)->decoder.has_succeeded(call, result));
}

}  // namespace
}  // namespace blas

const Hooks blas_hooks{blas::before, blas::after};

}  // namespace laptime::attach
