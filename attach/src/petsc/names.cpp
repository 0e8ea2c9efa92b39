#include "interposer/wanted.hpp"
#include "petsc/routines.hpp"

namespace laptime::attach {

void list_petsc_names(WantedNames& names) noexcept {
  using petsc::Routine;
  const auto add = [&](Routine routine, std::initializer_list<const char*> spellings) {
    for (const char* name : spellings) {
      names.add({name}, {{Family::petsc, static_cast<std::uint16_t>(routine), 0}});
    }
  };
  // Some of these call each other, but that cannot be seen in a library that binds to itself.
  add(Routine::initialize, {"PetscInitialize", "PetscInitializeNoArguments",
                            "PetscInitializeNoPointers", "petscinitializef_", "petscinitialize_"});
  add(Routine::finalize, {"PetscFinalize", "petscfinalize_"});
  add(Routine::register_event, {"PetscLogEventRegister"});
  add(Routine::register_stage, {"PetscLogStageRegister"});
  add(Routine::hide_event, {"PetscLogEventDeactivatePush"});
  add(Routine::show_event, {"PetscLogEventDeactivatePop"});
  add(Routine::push_stage, {"PetscLogStagePush"});
  add(Routine::pop_stage, {"PetscLogStagePop"});
  add(Routine::view_log, {"PetscLogView"});
  add(Routine::set_callbacks, {"PetscLogSet", "PetscLogDefaultBegin", "PetscLogNestedBegin",
                               "PetscLogAllBegin", "PetscLogTraceBegin"});
  add(Routine::is_logging, {"PetscLogIsActive"});
}

}  // namespace laptime::attach
