! Regions on the OpenMP threads of several MPI ranks. Link it with laptime::fortran, and then:
!
!   LAPTIME_PROFILE=rank%r.json mpirun -n 2 ./blocks
!   laptime report rank*.json
program blocks
  use, intrinsic :: iso_fortran_env, only: real64
  use laptime
  use mpi
  implicit none
  integer, parameter :: n = 20000, block_count = 8, steps = 10
  real(real64), allocatable :: x(:, :)
  real(real64) :: own_norm, norm
  integer :: step, block, rank, thread_support, error

  call mpi_init_thread(mpi_thread_funneled, thread_support, error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  allocate (x(n, block_count), source=1.0_real64)

  do step = 1, steps
    call laptime_push("step")
    own_norm = 0
    !$omp parallel do reduction(+:own_norm)
    do block = 1, block_count
      call laptime_push("relax")
      x(:, block) = 0.5_real64 * x(:, block) + 1
      own_norm = own_norm + sum(x(:, block)**2)
      call laptime_add_work(bytes=24 * n, flops=4 * n)
      call laptime_pop()
    end do
    call laptime_push("reduce")
    call mpi_allreduce(own_norm, norm, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
    call laptime_count("messages")
    call laptime_pop()
    call laptime_pop()
  end do

  if (rank == 0) print "(a, es12.5)", "norm ", sqrt(norm)
  if (laptime_is_enabled()) call print_totals()
  call mpi_finalize(error)

contains

  ! Each thread has a tree of its own, so "relax" is inside "step" on the main thread alone.
  subroutine print_totals()
    type(laptime_profile) :: profile
    type(laptime_figures) :: main, workers
    real(real64) :: own(2), totals(2)
    call laptime_profile_create(profile, [laptime_process()])
    call laptime_profile_region(profile, "step/relax", main)
    call laptime_profile_region(profile, "relax", workers)
    call laptime_profile_destroy(profile)
    own = [real(main%calls + workers%calls, real64), main%flops + workers%flops]
    call mpi_reduce(own, totals, 2, mpi_double_precision, mpi_sum, 0, mpi_comm_world, error)
    if (rank == 0) print "(i0, a, i0, a)", nint(totals(1)), " calls, ", nint(totals(2)), " flops"
  end subroutine

end program
