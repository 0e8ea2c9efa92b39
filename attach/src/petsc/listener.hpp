#pragma once

#include "interposer/slots.hpp"

/// Has PETSc announce its events, beside whatever logging the program has asked for.
namespace laptime::attach::petsc::listener {

/// For a PETSc that has just been initialised. False if it cannot log.
bool start(const link_map& library) noexcept;

/// For a PETSc that is about to be finalised, whose -objects_dump would list laptime's handler.
void stop(const link_map& library) noexcept;

/// Goes back in front of the callbacks that the program has just set.
void stay_in_front() noexcept;

/// Whether PETSc would not be logging without laptime.
bool is_alone() noexcept;

}  // namespace laptime::attach::petsc::listener
