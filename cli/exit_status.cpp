#include "exit_status.hpp"

#include <iostream>

#include "output.hpp"
#include "signals.hpp"

namespace laptime::cli {

int exit_status_of(const std::function<int()>& program) try {
  set_up_signals();
  const int status = program();
  if (!std::cout.flush() && !has_reader_left()) throw InputError("cannot write to standard output");
  return status;
} catch (const DeviceError& error) {
  print_error(error.what());
  return device_failure;
} catch (const TimerNotReady& error) {
  print_error(error.what());
  return device_failure;
} catch (const std::bad_alloc&) {
  print_error("the problem does not fit in this machine's memory");
  return bad_input;
} catch (const std::exception& error) {
  print_error(error.what());
  return bad_input;
}

}  // namespace laptime::cli
