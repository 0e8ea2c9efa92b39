#pragma once

#include "interposer/slots.hpp"

/// PETSc's events and stages as regions, with the calls and flops that -log_view gives them.
namespace laptime::attach::petsc::regions {

/// Comes before all else, and again whenever PETSc is initialised anew.
void read_from(const link_map& library) noexcept;

/// Before 3.20, PETSc cannot be asked for the name of an id.
void name_event(int event, const char* name) noexcept;
void name_stage(int stage, const char* name) noexcept;

void begin_event(int event) noexcept;
void end_event(int event) noexcept;

/// Leaves the event out until a further end_event(), as multigrid does with its trial solves.
void hide_event(int event) noexcept;

void push_stage(int stage) noexcept;

/// False if none is open.
bool pop_stage() noexcept;

}  // namespace laptime::attach::petsc::regions
