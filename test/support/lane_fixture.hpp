#pragma once

#include "support/fixture.hpp"

namespace laptime::test {

/// A profiled GPU executor with the lane "halo" on a second stream.
template <class Base>
class LaneFixture : public Base {
 protected:
  void SetUp() override {
    Base::SetUp();
    if (Base::IsSkipped() || Base::HasFatalFailure()) return;
    halo_stream = this->gpu().create_stream();
    executor = this->create_profiled();
    halo = this->gpu().lane(*executor, "halo", halo_stream.get());
  }

  /// `ms` of work in the region "pack" of a lane.
  void pack(const Lane& lane, void* stream, double ms) const {
    const auto region = lane.region("pack");
    this->gpu().spin(stream, ms, executor->device_number());
  }
  void pack(double ms) const { pack(*halo, halo_stream.get(), ms); }

  double device_ms(std::initializer_list<RegionName> path) const {
    return region_at(executor->profile(), path).device.value().total_ms;
  }

  /// How long `queue` holds up the executor's stream, by a timer that is not the executor's own.
  template <class Queue>
  double held_ms(Queue queue) const {
    const auto observer =
        this->gpu().borrow(this->gpu().stream_of(*executor), executor->device_number());
    observer->enable_profiling();
    observer->start_timer();
    queue();
    observer->stop_timer();
    return observer->get_time_ms();
  }

  StreamOwner halo_stream;
  std::shared_ptr<Executor> executor;
  std::optional<Lane> halo;
};

}  // namespace laptime::test
