#pragma once

#include <laptime/core/array.hpp>

namespace laptime {

/// A dense vector in an executor's memory. Its calls throw DeviceError when the device fails.
class LAPTIME_EXPORT Vector : public Array<double> {
 public:
  /// `size` entries, each `value`.
  Vector(std::shared_ptr<Executor> executor, std::size_t size, double value = 0);

  /// A copy of `values`.
  Vector(std::shared_ptr<Executor> executor, const std::vector<double>& values)
      : Array(std::move(executor), values) {}
  Vector(std::shared_ptr<Executor> executor, std::initializer_list<double> values)
      : Vector(std::move(executor), std::vector<double>(values)) {}

  /// The caller's memory, which must be on the executor's device and outlive the view.
  /// Throws InputError for a null pointer or executor.
  static Vector view(std::shared_ptr<Executor> executor, double* data, std::size_t size) {
    return Vector(Array::view(std::move(executor), data, size));
  }

  /// Queues the setting of every entry.
  void fill(double value);

  /// Queues a copy into new memory on the same executor.
  Vector clone() const;

 private:
  explicit Vector(Array&& array) noexcept : Array(std::move(array)) {}
};

}  // namespace laptime
