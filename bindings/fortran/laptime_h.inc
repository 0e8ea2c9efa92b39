! <laptime/laptime.h> in Fortran. Part of laptime.f90.

  integer, parameter, public :: laptime_ok = 0, laptime_bad_handle = 1, laptime_bad_input = 2, &
    laptime_device_error = 3, laptime_disabled = 4, laptime_not_ready = 5, laptime_not_found = 6, &
    laptime_no_memory = 7, laptime_failed = 8
  integer, parameter, public :: laptime_host = 0, laptime_cuda = 1, laptime_hip = 2
  integer, parameter, public :: laptime_current_device = -1

  type, bind(c), public :: laptime_executor
    integer(c_int64_t) :: id = 0
  end type
  type, bind(c), public :: laptime_span
    integer(c_int64_t) :: id = 0
  end type
  type, bind(c), public :: laptime_lane
    integer(c_int64_t) :: id = 0
  end type
  type, bind(c), public :: laptime_autosave
    integer(c_int64_t) :: id = 0
  end type
  type, bind(c), public :: laptime_profile
    integer(c_int64_t) :: id = 0
  end type

  type, bind(c), public :: laptime_times
    real(c_double) :: total_ms, self_ms, first_ms, min_ms, median_ms, p99_ms, max_ms, error_ms
    integer(c_int) :: estimated
  end type

  type, bind(c), public :: laptime_figures
    integer(c_int64_t) :: calls, timed_calls, open_calls
    real(c_double) :: bytes, flops, wait_ms
    type(laptime_times) :: host, device
    integer(c_int) :: has_device
  end type

  type, bind(c) :: c_options
    integer(c_int) :: timeline = 0, timeline_keeps_newest = 0, host_times_only = 0
    integer(c_size_t) :: timeline_limit = 0
    real(c_double) :: overhead_budget = 0
  end type

  ! The C functions. Those whose names start with laptime_ are public as they are.
  interface
    function c_gate_address() bind(c, name="laptime_internal_gate_address")
      import
      type(c_ptr) :: c_gate_address
    end function
    subroutine c_pop() bind(c, name="laptime_pop")
    end subroutine
    pure function laptime_process() bind(c)
      import
      type(laptime_executor) :: laptime_process
    end function
    subroutine c_executor_pop(executor) bind(c, name="laptime_executor_pop")
      import
      type(laptime_executor), value :: executor
    end subroutine
    subroutine laptime_start_timer(executor) bind(c)
      import
      type(laptime_executor), value :: executor
    end subroutine
    subroutine laptime_stop_timer(executor) bind(c)
      import
      type(laptime_executor), value :: executor
    end subroutine
    subroutine laptime_span_end(span) bind(c)
      import
      type(laptime_span), value :: span
    end subroutine
    subroutine laptime_lane_pop(lane) bind(c)
      import
      type(laptime_lane), value :: lane
    end subroutine
    subroutine c_push(name, length) bind(c, name="laptime_push_padded")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
    subroutine c_add_work(bytes, flops) bind(c, name="laptime_add_work")
      import
      real(c_double), value :: bytes, flops
    end subroutine
    subroutine c_count(name, length, amount) bind(c, name="laptime_count_padded")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
      real(c_double), value :: amount
    end subroutine
    subroutine c_mark(name, length) bind(c, name="laptime_mark_padded")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
    integer(c_int) function c_print_failed(why) bind(c, name="laptime_internal_print_failed")
      import
      character(kind=c_char), intent(in) :: why(*)
    end function
    pure function c_last_error() bind(c, name="laptime_last_error")
      import
      type(c_ptr) :: c_last_error
    end function
    pure function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
      integer(c_size_t) :: c_strlen
    end function
    pure subroutine c_strncpy(buffer, text, length) bind(c, name="strncpy")
      import
      character(kind=c_char), intent(out) :: buffer(*)
      type(c_ptr), value :: text
      integer(c_size_t), value :: length
    end subroutine
    integer(c_int) function c_executor_create(executor, backend, stream, device, label) &
        bind(c, name="laptime_executor_create")
      import
      type(laptime_executor), intent(out) :: executor
      integer(c_int), value :: backend, device
      type(c_ptr), value :: stream
      character(kind=c_char), intent(in) :: label(*)
    end function
    integer(c_int) function c_executor_close(executor) bind(c, name="laptime_executor_close")
      import
      type(laptime_executor), value :: executor
    end function
    integer(c_int) function c_executor_destroy(executor) bind(c, name="laptime_executor_destroy")
      import
      type(laptime_executor), value :: executor
    end function
    integer(c_int) function c_disable(executor) bind(c, name="laptime_disable")
      import
      type(laptime_executor), value :: executor
    end function
    pure integer(c_int) function c_is_enabled(executor) bind(c, name="laptime_is_enabled")
      import
      type(laptime_executor), value :: executor
    end function
    integer(c_int) function c_reset(executor) bind(c, name="laptime_reset")
      import
      type(laptime_executor), value :: executor
    end function
    integer(c_int) function c_enable(executor, options) bind(c, name="laptime_enable")
      import
      type(laptime_executor), value :: executor
      type(c_options), intent(in) :: options
    end function
    subroutine c_executor_push(executor, name, length) bind(c, name="laptime_executor_push_padded")
      import
      type(laptime_executor), value :: executor
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
    subroutine c_executor_add_work(executor, bytes, flops) bind(c, name="laptime_executor_add_work")
      import
      type(laptime_executor), value :: executor
      real(c_double), value :: bytes, flops
    end subroutine
    subroutine c_executor_count(executor, name, length, amount) &
        bind(c, name="laptime_executor_count_padded")
      import
      type(laptime_executor), value :: executor
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
      real(c_double), value :: amount
    end subroutine
    integer(c_int) function c_get_time_ms(executor, ms) bind(c, name="laptime_get_time_ms")
      import
      type(laptime_executor), value :: executor
      real(c_double), intent(out) :: ms
    end function
    integer(c_int) function c_try_get_time_ms(executor, ms) bind(c, name="laptime_try_get_time_ms")
      import
      type(laptime_executor), value :: executor
      real(c_double), intent(out) :: ms
    end function
    function c_span_begin(executor, name, length, bytes, flops) &
        bind(c, name="laptime_span_begin_padded")
      import
      type(laptime_executor), value :: executor
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
      real(c_double), value :: bytes, flops
      type(laptime_span) :: c_span_begin
    end function
    integer(c_int) function c_lane_create(lane, executor, name, stream) &
        bind(c, name="laptime_lane_create")
      import
      type(laptime_lane), intent(out) :: lane
      type(laptime_executor), value :: executor
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), value :: stream
    end function
    integer(c_int) function c_lane_close(lane) bind(c, name="laptime_lane_close")
      import
      type(laptime_lane), value :: lane
    end function
    integer(c_int) function c_lane_destroy(lane) bind(c, name="laptime_lane_destroy")
      import
      type(laptime_lane), value :: lane
    end function
    subroutine c_lane_push(lane, name, length) bind(c, name="laptime_lane_push_padded")
      import
      type(laptime_lane), value :: lane
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end subroutine
    integer(c_int) function c_wait_for(executor, lane) bind(c, name="laptime_wait_for")
      import
      type(laptime_executor), value :: executor
      type(laptime_lane), value :: lane
    end function
    integer(c_int) function c_save(executor, path) bind(c, name="laptime_save")
      import
      type(laptime_executor), value :: executor
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_autosave_create(autosave, executors, count, files, interval, signal) &
        bind(c, name="laptime_autosave_create")
      import
      type(laptime_autosave), intent(out) :: autosave
      type(laptime_executor), intent(in) :: executors(*)
      integer(c_size_t), value :: count
      character(kind=c_char), intent(in) :: files(*)
      real(c_double), value :: interval
      integer(c_int), value :: signal
    end function
    integer(c_int) function c_autosave_save(autosave) bind(c, name="laptime_autosave_save")
      import
      type(laptime_autosave), value :: autosave
    end function
    integer(c_int) function c_autosave_destroy(autosave) bind(c, name="laptime_autosave_destroy")
      import
      type(laptime_autosave), value :: autosave
    end function
    integer(c_int) function c_profile_create(profile, executors, count) &
        bind(c, name="laptime_profile_create")
      import
      type(laptime_profile), intent(out) :: profile
      type(laptime_executor), intent(in) :: executors(*)
      integer(c_size_t), value :: count
    end function
    integer(c_int) function c_profile_destroy(profile) bind(c, name="laptime_profile_destroy")
      import
      type(laptime_profile), value :: profile
    end function
    integer(c_int) function c_profile_save(profile, path) bind(c, name="laptime_profile_save")
      import
      type(laptime_profile), value :: profile
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_profile_table(profile, buffer, capacity, needed) &
        bind(c, name="laptime_profile_table")
      import
      type(laptime_profile), value :: profile
      character(kind=c_char), intent(out) :: buffer(*)
      integer(c_size_t), value :: capacity
      integer(c_size_t), intent(out) :: needed
    end function
    integer(c_int) function c_profile_region(profile, path, figures) &
        bind(c, name="laptime_profile_region")
      import
      type(laptime_profile), value :: profile
      character(kind=c_char), intent(in) :: path(*)
      type(laptime_figures), intent(out) :: figures
    end function
    integer(c_int) function c_profile_counter(profile, path, name, total) &
        bind(c, name="laptime_profile_counter")
      import
      type(laptime_profile), value :: profile
      character(kind=c_char), intent(in) :: path(*), name(*)
      real(c_double), intent(out) :: total
    end function
    integer(c_int) function c_profile_span(profile, name, figures) &
        bind(c, name="laptime_profile_span")
      import
      type(laptime_profile), value :: profile
      character(kind=c_char), intent(in) :: name(*)
      type(laptime_figures), intent(out) :: figures
    end function
  end interface
