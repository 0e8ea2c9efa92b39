! The Fortran side of bindings.cpp.

subroutine eight_siblings_in_fortran(rounds) bind(c)
  use, intrinsic :: iso_c_binding, only: c_int
  use laptime
  implicit none
  integer(c_int), value :: rounds
  integer :: round
  do round = 1, rounds
    call laptime_push("spmv"); call laptime_pop()
    call laptime_push("dot"); call laptime_pop()
    call laptime_push("axpy"); call laptime_pop()
    call laptime_push("preconditioner"); call laptime_pop()
    call laptime_push("norm"); call laptime_pop()
    call laptime_push("halo exchange"); call laptime_pop()
    call laptime_push("restrict"); call laptime_pop()
    call laptime_push("prolong"); call laptime_pop()
  end do
end subroutine

subroutine eight_siblings_in_fortran_by_handle(rounds, executor) bind(c)
  use, intrinsic :: iso_c_binding, only: c_int
  use laptime
  implicit none
  integer(c_int), value :: rounds
  type(laptime_executor), value :: executor
  integer :: round
  do round = 1, rounds
    call laptime_executor_push(executor, "spmv"); call laptime_executor_pop(executor)
    call laptime_executor_push(executor, "dot"); call laptime_executor_pop(executor)
    call laptime_executor_push(executor, "axpy"); call laptime_executor_pop(executor)
    call laptime_executor_push(executor, "preconditioner"); call laptime_executor_pop(executor)
    call laptime_executor_push(executor, "norm"); call laptime_executor_pop(executor)
    call laptime_executor_push(executor, "halo exchange"); call laptime_executor_pop(executor)
    call laptime_executor_push(executor, "restrict"); call laptime_executor_pop(executor)
    call laptime_executor_push(executor, "prolong"); call laptime_executor_pop(executor)
  end do
end subroutine
