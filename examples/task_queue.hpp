#pragma once

// A stream that needs no GPU, and the DeviceClock through which laptime times it.

#include <chrono>
#include <condition_variable>
#include <future>
#include <laptime/profiling/device_clock.hpp>
#include <mutex>
#include <queue>
#include <thread>

/// Runs tasks one after another on a worker thread. Nothing but the destructor waits for them.
class TaskQueue {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Finished = std::shared_future<Time>;

  ~TaskQueue() {
    submit([this] { is_running_ = false; });
    worker_.join();
  }

  Finished submit(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    tasks_.emplace([work = std::move(work)] {
      work();
      return std::chrono::steady_clock::now();
    });
    has_task_.notify_one();
    return tasks_.back().get_future();
  }

  /// Later tasks wait for those that `other` has been given so far.
  void wait_for(TaskQueue& other) {
    submit([reached = other.submit([] {})] { reached.wait(); });
  }

 private:
  void run() {
    while (is_running_) {
      std::unique_lock lock(mutex_);
      has_task_.wait(lock, [this] { return !tasks_.empty(); });
      std::packaged_task<Time()> task = std::move(tasks_.front());
      tasks_.pop();
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::queue<std::packaged_task<Time()>> tasks_;
  bool is_running_ = true;  // Only the worker uses it.
  std::thread worker_{[this] { run(); }};
};

/// An event is the time at which an empty task finished.
class QueueClock final : public laptime::DeviceClock {
  using Status = laptime::ClockStatus;
  using Finished = TaskQueue::Finished;

 public:
  explicit QueueClock(TaskQueue& queue) : queue_(queue) {}

  Status create(Event& event) noexcept override {
    event = new (std::nothrow) Finished;
    return event != nullptr ? Status{} : Status{Status::Code::failed, "create", "out of memory"};
  }
  void destroy(const Event* events, std::size_t count) noexcept override {
    for (std::size_t index = 0; index < count; ++index) delete &finished(events[index]);
  }
  Status record(Event& event, bool /*in_flight*/) noexcept override {
    finished(event) = queue_.submit([] {});
    return {};
  }
  Status query(Event event) noexcept override {
    const bool is_ready =
        finished(event).wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    return {is_ready ? Status::Code::ok : Status::Code::pending};
  }
  Status wait(Event event) noexcept override {
    finished(event).wait();
    return {};
  }
  Status elapsed(Event start, Event stop, double& milliseconds) noexcept override {
    milliseconds =
        std::chrono::duration<double, std::milli>(finished(stop).get() - finished(start).get())
            .count();
    return {};
  }
  Status order_after(DeviceClock& other) noexcept override {
    const auto* lane = dynamic_cast<QueueClock*>(&other);
    if (lane == nullptr) return {Status::Code::declined, "", "the lane is not a task queue"};
    queue_.wait_for(lane->queue_);
    return {};
  }

 private:
  static Finished& finished(Event event) { return *static_cast<Finished*>(event); }

  TaskQueue& queue_;
};
