#include <utility>

#include "model/caller_state.hpp"
#include "petsc/library.hpp"
#include "petsc/listener.hpp"
#include "petsc/regions.hpp"
#include "petsc/routines.hpp"
#include "session/library_call.hpp"

namespace laptime::attach {
namespace petsc {
namespace {

enum class State { idle, initializing, listening };

/// PETSc is initialised and finalised by one thread, while no other is using it.
State state = State::idle;
const link_map* watched_library = nullptr;
bool is_viewing_log = false;

/// While it lives, the thread seems to be inside a library call. That hides the calls of MPI that
/// PETSc makes for laptime's sake.
class UnseenCalls {
 public:
  explicit UnseenCalls(const Call& call) noexcept : is_outermost_(!library_call::is_nested(call)) {
    if (!is_outermost_) return;
    library_call::this_thread.outermost = &call;
    library_call::this_thread.slot = &call.slot;
  }
  UnseenCalls(const UnseenCalls&) = delete;
  UnseenCalls& operator=(const UnseenCalls&) = delete;
  ~UnseenCalls() {
    if (is_outermost_) library_call::this_thread.outermost = nullptr;
  }

 private:
  bool is_outermost_;
};

bool before_initialize(const link_map& library) noexcept {
  const detail::KeptErrno kept;
  if (is_initialized(library)) return false;
  if (state == State::listening && watched_library != &library) {
    warn("The program uses two PETSc libraries at once. Only the first one's events are shown.");
    return false;
  }
  state = State::initializing;
  watched_library = &library;
  regions::read_from(library);
  return true;
}

void after_initialize(const Call& call) noexcept {
  const detail::KeptErrno kept;
  if (state != State::initializing || !is_initialized(*call.slot.library)) return;
  const UnseenCalls own_calls(call);
  state = listener::start(*call.slot.library) ? State::listening : State::idle;
  if (state == State::listening) return;
  warn("PETSc's events are missing: it was built without logging, or has no room for a handler.");
}

void before_finalize(const Call& call) noexcept {
  if (std::exchange(state, State::idle) != State::listening) return;
  // Programs often leave their last stage open.
  while (regions::pop_stage()) {
  }
  const detail::KeptErrno kept;
  const UnseenCalls own_calls(call);
  listener::stop(*call.slot.library);
}

bool before(Call& call) noexcept {
  const auto routine = static_cast<Routine>(call.slot.routine.index);
  if (routine == Routine::initialize) return before_initialize(*call.slot.library);
  if (call.slot.library != watched_library) return false;
  if (routine == Routine::finalize) before_finalize(call);
  if (state != State::listening && state != State::initializing) return false;
  if (routine == Routine::view_log) is_viewing_log = true;
  return !is_viewing_log || (routine != Routine::push_stage && routine != Routine::pop_stage);
}

void after(Call& call, Word result) noexcept {
  const auto routine = static_cast<Routine>(call.slot.routine.index);
  // This one may be Fortran's, which gives no result.
  if (routine == Routine::initialize) return after_initialize(call);
  if (routine == Routine::view_log) is_viewing_log = false;
  if (static_cast<int>(result) != 0) return;
  if (routine == Routine::register_event)
    regions::name_event(*call.argument<int*>(2), call.argument<const char*>(0));
  if (routine == Routine::register_stage)
    regions::name_stage(*call.argument<int*>(1), call.argument<const char*>(0));
  if (state != State::listening) return;
  if (routine == Routine::hide_event) regions::hide_event(call.argument<int>(0));
  if (routine == Routine::show_event) regions::end_event(call.argument<int>(0));
  if (routine == Routine::push_stage) regions::push_stage(call.argument<int>(0));
  if (routine == Routine::pop_stage) regions::pop_stage();
  if (routine == Routine::set_callbacks) listener::stay_in_front();
  // Programs ask this before they start a log of their own. Its truth is all in the first byte.
  if (routine == Routine::is_logging && listener::is_alone()) *call.argument<char*>(0) = 0;
}

}  // namespace
}  // namespace petsc

const Hooks petsc_hooks{petsc::before, petsc::after};

}  // namespace laptime::attach
