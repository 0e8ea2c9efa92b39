program fortran_test
  use, intrinsic :: iso_c_binding, only: c_null_char, c_null_ptr
  use, intrinsic :: iso_fortran_env, only: int8, int16, int64, real32, real64
  use laptime
  implicit none
  integer :: failures = 0

  call expect(laptime_last_error() == "", "there is no error at first")
  call names_and_amounts()
  call executors()
  call options()
  call streams()
  call reports()
  if (failures > 0) error stop 1

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print "(4a)", "FAILED: ", what, "; the last error: ", laptime_last_error()
    failures = failures + 1
  end subroutine

  logical function is(value, expected)
    real(real64), intent(in) :: value
    integer, intent(in) :: expected
    is = abs(value - expected) < 1e-9_real64
  end function

  subroutine names_and_amounts()
    character(40) :: padded = "assemble"
    type(laptime_profile) :: profile
    type(laptime_figures) :: figures
    real(real64) :: total
    integer :: status
    call expect(.not. laptime_is_enabled(), "the process profiler starts off")
    do status = 1, 3
      call laptime_push("before it is on")
    end do
    call laptime_enable()
    do status = 1, 3
      call laptime_pop()
    end do
    call laptime_push(padded)
    call laptime_add_work(8.0_real64, 2)
    call laptime_add_work(flops=3.0_real32)
    call laptime_pop()
    call laptime_push("assemble"//c_null_char)
    call laptime_add_work(5000000000_int64)
    call laptime_count("cells  ", 1_int8)
    call laptime_count("cells", 20_int16)
    call laptime_count("cells", 300)
    call laptime_count("cells")
    call laptime_pop()
    call laptime_profile_create(profile, [laptime_process()])
    call laptime_profile_region(profile, padded, figures, status)
    call expect(status == laptime_ok .and. figures%calls == 2, "padding is no part of a name")
    call expect(is(figures%bytes - 5e9_real64, 8) .and. is(figures%flops, 5), "work of any kind")
    call expect(figures%host%max_ms >= figures%host%min_ms .and. figures%host%min_ms > 0 .and. &
                figures%has_device == 0, "the figures are laid out as in C")
    call laptime_profile_counter(profile, padded, "cells ", total)
    call expect(is(total, 322), "counts of any kind")
    call laptime_profile_region(profile, "missing", figures, status)
    call expect(status == laptime_not_found .and. laptime_last_error() == &
                'laptime_profile_region: there is no region "missing"', "the last error")
    call laptime_profile_destroy(profile)
    call laptime_disable()
  end subroutine

  subroutine executors()
    type(laptime_executor) :: executor, never_made
    type(laptime_span) :: span
    type(laptime_profile) :: profile
    type(laptime_figures) :: figures
    real(real64) :: ms, total
    integer :: status
    call laptime_executor_create(executor, laptime_host)
    call laptime_get_time_ms(executor, ms, status)
    call expect(status == laptime_disabled, "an executor starts off")
    call laptime_enable(executor)
    call laptime_start_timer(executor)
    span = laptime_span_begin(executor, "checkpoint ", bytes=64)
    call laptime_executor_push(executor, "solve ")
    call laptime_executor_add_work(executor, flops=7)
    call laptime_executor_count(executor, "sweeps", 4)
    call laptime_span_end(span)
    call laptime_executor_pop(executor)
    call laptime_stop_timer(executor)
    call laptime_try_get_time_ms(executor, ms, status)
    call expect(status == laptime_ok .and. ms > 0, "the timer")
    call laptime_profile_create(profile, [laptime_process(), executor])
    call laptime_profile_region(profile, "solve", figures)
    call laptime_profile_counter(profile, "solve", "sweeps", total)
    call expect(is(figures%flops, 7) .and. is(total, 4), "an executor's region")
    call laptime_profile_span(profile, "checkpoint", figures)
    call expect(figures%calls == 1 .and. is(figures%bytes, 64), "a span")
    call laptime_profile_destroy(profile)
    call laptime_executor_destroy(executor)
    call laptime_executor_destroy(executor, status)
    call expect(status == laptime_bad_handle, "a stale handle")
    call laptime_executor_push(never_made, "ignored")
    call laptime_print(never_made, status=status)
    call expect(status == laptime_bad_handle, "a null handle")
  end subroutine

  subroutine options()
    integer :: status
    call laptime_enable(overhead_budget=1.5, status=status)
    call expect(status == laptime_bad_input .and. index(laptime_last_error(), "1.5") > 0, &
                "the options are laid out as in C")
  end subroutine

  ! No machine has that device, so each form of stream gets as far as the backend and no further.
  subroutine streams()
    type(laptime_executor) :: executor
    type(laptime_lane) :: lane
    integer :: status
    call laptime_executor_create(executor, laptime_cuda, 0_int64, device=999, status=status)
    call expect(status == laptime_device_error .and. index(laptime_last_error(), "CUDA") > 0, &
                "a stream as an integer")
    call laptime_executor_create(executor, laptime_hip, c_null_ptr, device=999, status=status)
    call expect(status == laptime_device_error .and. index(laptime_last_error(), "HIP") > 0, &
                "a stream as a pointer")
    call laptime_lane_create(lane, laptime_process(), "halo", 0_int64, status)
    call expect(status == laptime_bad_input, "the host has no lanes")
    call laptime_wait_for(laptime_process(), lane, status)
    call expect(status == laptime_bad_handle, "a lane that was not made")
  end subroutine

  logical function has_text(unit, text)
    integer, intent(in) :: unit
    character(*), intent(in) :: text
    character(4000) :: line
    integer :: code
    rewind (unit)
    do
      read (unit, "(a)", iostat=code) line
      has_text = code == 0
      if (code /= 0 .or. index(line, text) > 0) exit
    end do
    close (unit, status="delete")
  end function

  subroutine reports()
    type(laptime_executor) :: executor
    type(laptime_autosave) :: autosave
    integer :: unit, status
    open (newunit=unit, file="/dev/null", action="read")
    call laptime_print(unit=unit, status=status)
    call expect(status == laptime_failed .and. index(laptime_last_error(), "laptime_print:") == 1, &
                "a failed write sets the last error")
    close (unit)
    open (newunit=unit, status="scratch")
    call laptime_print(unit=unit)
    call expect(has_text(unit, "assemble  "), "the table on a unit")
    call laptime_executor_create(executor, laptime_host, label="my label  ")
    call laptime_enable(executor, timeline=.true.)
    call laptime_autosave_create(autosave, [executor], "fortran_test.json ", interval_seconds=0)
    call laptime_executor_push(executor, "solve")
    call laptime_mark("restart ")
    call laptime_executor_pop(executor)
    call laptime_save(executor, "fortran_test.trace.json  ")
    open (newunit=unit, file="fortran_test.trace.json")
    call expect(has_text(unit, '"restart"'), "a mark in the saved timeline")
    call laptime_autosave_destroy(autosave)
    open (newunit=unit, file="fortran_test.json")
    call expect(has_text(unit, '"my label"'), "the label in an autosave")
    call laptime_executor_destroy(executor)
  end subroutine

end program
