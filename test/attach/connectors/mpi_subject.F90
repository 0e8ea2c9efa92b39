! Ten matrix products, each summed over the ranks. It uses the module mpi_f08 if MODERN is defined.
program products
#ifdef MODERN
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  external :: dgemm
  double precision :: a(200, 100), b(100, 50), c(200, 50), total
  integer :: step, error

  call mpi_init(error)
  a = 1
  b = 1
  do step = 1, 10
    call dgemm('N', 'N', 200, 50, 100, 1d0, a, 200, b, 100, 0d0, c, 200)
    call mpi_allreduce(c(1, 1), total, 1, mpi_double_precision, mpi_sum, mpi_comm_world, error)
  end do
  call mpi_barrier(mpi_comm_world, error)
  call mpi_finalize(error)
  if (nint(total) /= 200) error stop 'the sum is wrong'
end program
