#pragma once

#include <cstdint>
#include <laptime/profiling/device_clock.hpp>

#include "gpu/followed_calls.hpp"
#include "gpu/vendor_function.hpp"
#include "interposer/call.hpp"

namespace laptime::attach::gpu {

class ProgramRuntime;

/// A stream, and where its events must be made.
struct Place {
  const ProgramRuntime* runtime = nullptr;
  void* stream = nullptr;
  int device = 0;
  void* context = nullptr;  ///< Null for HIP.
  /// Unlike a context's address, it is never reused. It is 0 before CUDA 12.
  unsigned long long context_id = 0;

  bool is_default() const noexcept { return reinterpret_cast<std::uintptr_t>(stream) <= 1; }
  bool is_per_thread() const noexcept { return reinterpret_cast<std::uintptr_t>(stream) == 2; }
};

/// CUDA's driver or HIP's runtime, as the program has loaded it. It is never destroyed.
class ProgramRuntime {
 public:
  // The values that both vendors have.
  static constexpr int not_ready = 600;
  static constexpr int capture_implicit = 906;
  static constexpr int not_capturing = 0;
  static constexpr int relaxed_mode = 2;

  /// While it lives and its status is ok, the runtime can be called for a place, and the program
  /// will not notice.
  class Visit {
   public:
    explicit Visit(const Place& place) noexcept : runtime_(*place.runtime) {
      status_ = runtime_.is_loaded()
                    ? runtime_.enter(place, must_leave_)
                    : ClockStatus{ClockStatus::Code::declined, "", "the GPU's driver was unloaded"};
    }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
      if (must_leave_) runtime_.leave();
    }

    const ClockStatus& status() const noexcept { return status_; }

   private:
    const ProgramRuntime& runtime_;
    bool must_leave_ = false;
    ClockStatus status_;
  };

  /// `followed` is the slot of any of its functions, which shows that its endings will be seen.
  ProgramRuntime(Vendor its_vendor, const Slot& followed) noexcept
      : vendor(its_vendor), followed_(followed), followed_function_(followed.real) {}

  /// The first slot of this family that `is_it`, or null.
  template <class IsIt>
  static const Slot* find_slot(IsIt is_it) noexcept {
    for (const Slot& slot : slot_table().slots) {
      if (slot.is_taken && slot.routine.family == Family::gpu && is_it(slot)) return &slot;
    }
    return nullptr;
  }

  bool is_loaded() const noexcept {
    return followed_.is_taken && followed_.real == followed_function_;
  }

  /// Fills in the rest of a place whose stream is alive, unless that is being captured.
  virtual ClockStatus locate(Place& place) const noexcept = 0;

  /// Whether the calling thread's device is that of `place`, or cannot be asked for.
  virtual bool may_be_current(const Place& place) const noexcept = 0;

  template <class Function, class... Arguments>
  ClockStatus call(const Function& function, Arguments... arguments) const noexcept {
    return status_of(function.name(), function(arguments...));
  }

  ClockStatus capture_status(void* stream) const noexcept {
    int capture = not_capturing;
    const int code = is_capturing(stream, &capture);
    // The default stream gives this code while a blocking stream captures, which a record would
    // ruin.
    if (code == capture_implicit || (code == 0 && capture != not_capturing)) {
      return {ClockStatus::Code::capturing};
    }
    return status_of(is_capturing.name(), code);
  }

  const Vendor vendor;
  VendorFunction<void**, unsigned> create_event;
  VendorFunction<void*> destroy_event;
  VendorFunction<void*, void*> record_event;
  VendorFunction<void*> query_event;
  VendorFunction<float*, void*, void*> elapsed_time;
  VendorFunction<void*, int*> is_capturing;
  VendorFunction<int*> exchange_capture_mode;

 protected:
  ~ProgramRuntime() = default;

 private:
  virtual ClockStatus enter(const Place& place, bool& must_leave) const noexcept = 0;
  virtual void leave() const noexcept = 0;
  virtual const char* error_text(int code) const noexcept = 0;

  ClockStatus status_of(const char* function, int code) const noexcept {
    if (code == 0) return {};
    if (code == not_ready) return {ClockStatus::Code::pending};
    return ClockStatus::with_message(ClockStatus::Code::failed, function, error_text(code));
  }

  const Slot& followed_;
  void* const followed_function_;
};

}  // namespace laptime::attach::gpu
