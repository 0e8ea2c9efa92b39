! laptime's interface for Fortran 2008 and later. <laptime/laptime.h> describes each call.
!
! Blanks at the end of a string are ignored. An amount is an integer of 8 to 64 bits or a real of
! 32 or 64. A call that can fail has an optional `status`. Where `executor` is optional, the default
! is the process profiler.
!
! Every procedure is `recursive`, or -fcheck=all would abort when two threads are in one at once.
module laptime
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64, output_unit
  implicit none
  private

  public :: laptime_push, laptime_pop, laptime_add_work, laptime_count, laptime_mark
  public :: laptime_last_error, laptime_process, laptime_executor_create, laptime_executor_close
  public :: laptime_executor_destroy, laptime_enable, laptime_disable, laptime_is_enabled
  public :: laptime_reset, laptime_executor_push, laptime_executor_pop, laptime_executor_add_work
  public :: laptime_executor_count, laptime_start_timer, laptime_stop_timer, laptime_get_time_ms
  public :: laptime_try_get_time_ms, laptime_span_begin, laptime_span_end, laptime_lane_create
  public :: laptime_lane_close, laptime_lane_destroy, laptime_lane_push, laptime_lane_pop
  public :: laptime_wait_for, laptime_save, laptime_print, laptime_autosave_create
  public :: laptime_autosave_save, laptime_autosave_destroy, laptime_profile_create
  public :: laptime_profile_destroy, laptime_profile_save, laptime_profile_table
  public :: laptime_profile_region, laptime_profile_counter, laptime_profile_span

  include "laptime_h.inc"

  ! hipfort and gfortran's OpenACC give a stream as a c_ptr; CUDA Fortran and NVIDIA's OpenACC as
  ! an integer of 8 bytes.
  interface laptime_executor_create
    module procedure create_executor_on_pointer, create_executor_on_integer
  end interface
  interface laptime_lane_create
    module procedure create_lane_on_pointer, create_lane_on_integer
  end interface

  ! Points to laptime_internal_gate from the first push on. Not every linker could bind it by name.
  integer(c_int), target, save :: stand_in_gate = 0
  integer(c_int), pointer :: gate => stand_in_gate
  integer(c_int), parameter :: undecided = 0, skip_calls = 1

contains

  recursive subroutine laptime_push(name)
    character(*), intent(in) :: name
    if (gate == skip_calls) return
    if (gate == undecided) call c_f_pointer(c_gate_address(), gate)
    call c_push(name, len(name, c_size_t))
  end subroutine

  recursive subroutine laptime_pop()
    if (gate /= skip_calls) call c_pop()
  end subroutine

  recursive subroutine laptime_add_work(bytes, flops)
    class(*), intent(in), optional :: bytes, flops
    if (gate /= skip_calls) call c_add_work(number(bytes, 0), number(flops, 0))
  end subroutine

  recursive subroutine laptime_count(name, amount)
    character(*), intent(in) :: name
    class(*), intent(in), optional :: amount
    if (gate /= skip_calls) call c_count(name, len(name, c_size_t), number(amount, 1))
  end subroutine

  recursive subroutine laptime_mark(name)
    character(*), intent(in) :: name
    call c_mark(name, len(name, c_size_t))
  end subroutine

  ! No function here gives an allocatable string, whose length gfortran shares among threads.
  recursive pure integer function length_of_last_error()
    length_of_last_error = int(c_strlen(c_last_error()))
  end function

  recursive pure function laptime_last_error() result(message)
    character(length_of_last_error()) :: message
    call c_strncpy(message, c_last_error(), len(message, c_size_t))
  end function

  recursive subroutine create_executor_on_pointer(executor, backend, stream, device, label, status)
    type(laptime_executor), intent(out) :: executor
    integer, intent(in) :: backend
    type(c_ptr), intent(in), optional :: stream
    integer, intent(in), optional :: device
    character(*), intent(in), optional :: label
    integer, intent(out), optional :: status
    type(c_ptr) :: address
    character(:), allocatable :: name
    address = c_null_ptr
    name = ""
    if (present(label)) name = label
    if (present(stream)) address = stream
    call give(status, c_executor_create(executor, int(backend, c_int), address, &
                                        or_else(device, laptime_current_device), terminated(name)))
  end subroutine

  recursive subroutine create_executor_on_integer(executor, backend, stream, device, label, status)
    type(laptime_executor), intent(out) :: executor
    integer, intent(in) :: backend
    integer(int64), intent(in) :: stream
    integer, intent(in), optional :: device
    character(*), intent(in), optional :: label
    integer, intent(out), optional :: status
    call create_executor_on_pointer(executor, backend, transfer(stream, c_null_ptr), device, &
                                    label, status)
  end subroutine

  recursive subroutine laptime_executor_close(executor, status)
    type(laptime_executor), intent(in) :: executor
    integer, intent(out), optional :: status
    call give(status, c_executor_close(executor))
  end subroutine

  recursive subroutine laptime_executor_destroy(executor, status)
    type(laptime_executor), intent(in) :: executor
    integer, intent(out), optional :: status
    call give(status, c_executor_destroy(executor))
  end subroutine

  recursive subroutine laptime_enable(executor, timeline, timeline_keeps_newest, &
      host_times_only, timeline_limit, overhead_budget, status)
    type(laptime_executor), intent(in), optional :: executor
    logical, intent(in), optional :: timeline, timeline_keeps_newest, host_times_only
    integer, intent(in), optional :: timeline_limit
    class(*), intent(in), optional :: overhead_budget
    integer, intent(out), optional :: status
    type(c_options) :: options
    if (present(timeline)) options%timeline = merge(1_c_int, 0_c_int, timeline)
    if (present(timeline_keeps_newest)) &
      options%timeline_keeps_newest = merge(1_c_int, 0_c_int, timeline_keeps_newest)
    if (present(host_times_only)) options%host_times_only = merge(1_c_int, 0_c_int, host_times_only)
    if (present(timeline_limit)) options%timeline_limit = int(max(timeline_limit, 0), c_size_t)
    options%overhead_budget = number(overhead_budget, 0)
    call give(status, c_enable(or_process(executor), options))
  end subroutine

  recursive subroutine laptime_disable(executor, status)
    type(laptime_executor), intent(in), optional :: executor
    integer, intent(out), optional :: status
    call give(status, c_disable(or_process(executor)))
  end subroutine

  recursive pure function laptime_is_enabled(executor) result(is_enabled)
    type(laptime_executor), intent(in), optional :: executor
    logical :: is_enabled
    is_enabled = c_is_enabled(or_process(executor)) /= 0
  end function

  recursive subroutine laptime_reset(executor, status)
    type(laptime_executor), intent(in), optional :: executor
    integer, intent(out), optional :: status
    call give(status, c_reset(or_process(executor)))
  end subroutine

  recursive subroutine laptime_executor_push(executor, name)
    type(laptime_executor), intent(in) :: executor
    character(*), intent(in) :: name
    if (gate == skip_calls) return
    if (gate == undecided) call c_f_pointer(c_gate_address(), gate)
    call c_executor_push(executor, name, len(name, c_size_t))
  end subroutine

  recursive subroutine laptime_executor_pop(executor)
    type(laptime_executor), intent(in) :: executor
    if (gate /= skip_calls) call c_executor_pop(executor)
  end subroutine

  recursive subroutine laptime_executor_add_work(executor, bytes, flops)
    type(laptime_executor), intent(in) :: executor
    class(*), intent(in), optional :: bytes, flops
    call c_executor_add_work(executor, number(bytes, 0), number(flops, 0))
  end subroutine

  recursive subroutine laptime_executor_count(executor, name, amount)
    type(laptime_executor), intent(in) :: executor
    character(*), intent(in) :: name
    class(*), intent(in), optional :: amount
    call c_executor_count(executor, name, len(name, c_size_t), number(amount, 1))
  end subroutine

  recursive subroutine laptime_get_time_ms(executor, ms, status)
    type(laptime_executor), intent(in) :: executor
    real(c_double), intent(out) :: ms
    integer, intent(out), optional :: status
    call give(status, c_get_time_ms(executor, ms))
  end subroutine

  recursive subroutine laptime_try_get_time_ms(executor, ms, status)
    type(laptime_executor), intent(in) :: executor
    real(c_double), intent(out) :: ms
    integer, intent(out), optional :: status
    call give(status, c_try_get_time_ms(executor, ms))
  end subroutine

  recursive function laptime_span_begin(executor, name, bytes, flops) result(span)
    type(laptime_executor), intent(in) :: executor
    character(*), intent(in) :: name
    class(*), intent(in), optional :: bytes, flops
    type(laptime_span) :: span
    span = c_span_begin(executor, name, len(name, c_size_t), number(bytes, 0), number(flops, 0))
  end function

  recursive subroutine create_lane_on_pointer(lane, executor, name, stream, status)
    type(laptime_lane), intent(out) :: lane
    type(laptime_executor), intent(in) :: executor
    character(*), intent(in) :: name
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: status
    call give(status, c_lane_create(lane, executor, terminated(name), stream))
  end subroutine

  recursive subroutine create_lane_on_integer(lane, executor, name, stream, status)
    type(laptime_lane), intent(out) :: lane
    type(laptime_executor), intent(in) :: executor
    character(*), intent(in) :: name
    integer(int64), intent(in) :: stream
    integer, intent(out), optional :: status
    call create_lane_on_pointer(lane, executor, name, transfer(stream, c_null_ptr), status)
  end subroutine

  recursive subroutine laptime_lane_close(lane, status)
    type(laptime_lane), intent(in) :: lane
    integer, intent(out), optional :: status
    call give(status, c_lane_close(lane))
  end subroutine

  recursive subroutine laptime_lane_destroy(lane, status)
    type(laptime_lane), intent(in) :: lane
    integer, intent(out), optional :: status
    call give(status, c_lane_destroy(lane))
  end subroutine

  recursive subroutine laptime_lane_push(lane, name)
    type(laptime_lane), intent(in) :: lane
    character(*), intent(in) :: name
    call c_lane_push(lane, name, len(name, c_size_t))
  end subroutine

  recursive subroutine laptime_wait_for(executor, lane, status)
    type(laptime_executor), intent(in) :: executor
    type(laptime_lane), intent(in) :: lane
    integer, intent(out), optional :: status
    call give(status, c_wait_for(executor, lane))
  end subroutine

  recursive subroutine laptime_save(executor, path, status)
    type(laptime_executor), intent(in) :: executor
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call give(status, c_save(executor, terminated(path)))
  end subroutine

  ! Writes through Fortran's unit, so that the table keeps its place among the program's output.
  recursive subroutine laptime_print(executor, unit, status)
    type(laptime_executor), intent(in), optional :: executor
    integer, intent(in), optional :: unit
    integer, intent(out), optional :: status
    type(laptime_profile) :: profile
    character(:), allocatable :: table
    character(200) :: why
    integer :: code, write_code, first, last
    table = ""
    write_code = 0
    call laptime_profile_create(profile, [or_process(executor)], code)
    if (code == laptime_ok) call laptime_profile_table(profile, table, code)
    if (profile%id /= 0) call laptime_profile_destroy(profile)
    first = 1
    do last = 1, len(table)
      if (table(last:last) /= c_new_line .or. write_code /= 0) cycle
      write (or_else(unit, output_unit), "(a)", iostat=write_code, iomsg=why) table(first:last - 1)
      first = last + 1
    end do
    if (write_code /= 0) code = c_print_failed(terminated(why))
    if (present(status)) status = code
  end subroutine

  recursive subroutine laptime_autosave_create(autosave, executors, files, interval_seconds, &
      signal, status)
    type(laptime_autosave), intent(out) :: autosave
    type(laptime_executor), intent(in) :: executors(:)
    character(*), intent(in) :: files
    class(*), intent(in), optional :: interval_seconds
    integer, intent(in), optional :: signal
    integer, intent(out), optional :: status
    call give(status, c_autosave_create(autosave, executors, size(executors, kind=c_size_t), &
                                        terminated(files), number(interval_seconds, 300), &
                                        or_else(signal, 0)))
  end subroutine

  recursive subroutine laptime_autosave_save(autosave, status)
    type(laptime_autosave), intent(in) :: autosave
    integer, intent(out), optional :: status
    call give(status, c_autosave_save(autosave))
  end subroutine

  recursive subroutine laptime_autosave_destroy(autosave, status)
    type(laptime_autosave), intent(in) :: autosave
    integer, intent(out), optional :: status
    call give(status, c_autosave_destroy(autosave))
  end subroutine

  recursive subroutine laptime_profile_create(profile, executors, status)
    type(laptime_profile), intent(out) :: profile
    type(laptime_executor), intent(in) :: executors(:)
    integer, intent(out), optional :: status
    call give(status, c_profile_create(profile, executors, size(executors, kind=c_size_t)))
  end subroutine

  recursive subroutine laptime_profile_destroy(profile, status)
    type(laptime_profile), intent(in) :: profile
    integer, intent(out), optional :: status
    call give(status, c_profile_destroy(profile))
  end subroutine

  recursive subroutine laptime_profile_save(profile, path, status)
    type(laptime_profile), intent(in) :: profile
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    call give(status, c_profile_save(profile, terminated(path)))
  end subroutine

  recursive subroutine laptime_profile_table(profile, table, status)
    type(laptime_profile), intent(in) :: profile
    character(:), allocatable, intent(out) :: table
    integer, intent(out), optional :: status
    character(kind=c_char) :: nothing(1)
    integer(c_size_t) :: length, needed
    call give(status, c_profile_table(profile, nothing, 0_c_size_t, length))
    allocate (character(length + 1) :: table)
    call give(status, c_profile_table(profile, table, length + 1, needed))
    table = table(:needed)
  end subroutine

  recursive subroutine laptime_profile_region(profile, path, figures, status)
    type(laptime_profile), intent(in) :: profile
    character(*), intent(in) :: path
    type(laptime_figures), intent(out) :: figures
    integer, intent(out), optional :: status
    call give(status, c_profile_region(profile, terminated(path), figures))
  end subroutine

  recursive subroutine laptime_profile_counter(profile, path, name, total, status)
    type(laptime_profile), intent(in) :: profile
    character(*), intent(in) :: path, name
    real(c_double), intent(out) :: total
    integer, intent(out), optional :: status
    call give(status, c_profile_counter(profile, terminated(path), terminated(name), total))
  end subroutine

  recursive subroutine laptime_profile_span(profile, name, figures, status)
    type(laptime_profile), intent(in) :: profile
    character(*), intent(in) :: name
    type(laptime_figures), intent(out) :: figures
    integer, intent(out), optional :: status
    call give(status, c_profile_span(profile, terminated(name), figures))
  end subroutine

  recursive subroutine give(status, code)
    integer, intent(out), optional :: status
    integer(c_int), intent(in) :: code
    if (present(status)) status = code
  end subroutine

  ! Only for calls that set up or report. Those that record pass the string as it is.
  recursive function terminated(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: terminated
    terminated = trim(text)//c_null_char
  end function

  recursive pure type(laptime_executor) function or_process(executor)
    type(laptime_executor), intent(in), optional :: executor
    or_process = laptime_process()
    if (present(executor)) or_process = executor
  end function

  recursive integer(c_int) function or_else(given, default)
    integer, intent(in), optional :: given
    integer, intent(in) :: default
    or_else = int(default, c_int)
    if (present(given)) or_else = int(given, c_int)
  end function

  ! Any other type gives -1, which counts as 0 in an amount and is refused in an option.
  recursive real(c_double) function number(given, default)
    class(*), intent(in), optional :: given
    integer, intent(in) :: default
    number = real(default, c_double)
    if (.not. present(given)) return
    select type (given)
    type is (real(real64)); number = real(given, c_double)
    type is (integer(int32)); number = real(given, c_double)
    type is (integer(int64)); number = real(given, c_double)
    type is (real(real32)); number = real(given, c_double)
    type is (integer(int16)); number = real(given, c_double)
    type is (integer(int8)); number = real(given, c_double)
    class default; number = -1
    end select
  end function

end module
