#include <algorithm>
#include <random>

#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

using Path = std::vector<std::string>;

/// What a profiler should report, worked out in the plainest way.
class Model {
 public:
  struct Totals {
    std::uint64_t calls = 0;
    std::uint64_t open_calls = 0;
    Nanoseconds host = 0;
    Nanoseconds device = 0;
    Nanoseconds longest_on_host = 0;
  };

  bool enabled = false;
  bool had_stray_pop = false;

  void launch(Nanoseconds duration) { busy_until_ = device_time() + duration; }

  void push(const std::string& name) {
    Path path = stack_.empty() ? Path{} : stack_.back().path;
    if (enabled) path.push_back(name);
    stack_.push_back({path, enabled, virtual_time::now(), device_time()});
  }

  void pop() {
    if (stack_.empty()) {
      had_stray_pop |= enabled;
      return;
    }
    if (const Call& call = stack_.back(); call.is_recorded) {
      Totals& totals = finished_[call.path];
      ++totals.calls;
      totals.host += virtual_time::now() - call.host_begin;
      totals.longest_on_host =
          std::max(totals.longest_on_host, virtual_time::now() - call.host_begin);
      totals.device += device_time() - call.device_begin;
    }
    stack_.pop_back();
  }

  void reset() {
    finished_.clear();
    had_stray_pop = false;
    for (Call& call : stack_)
      call = {call.path, call.is_recorded, virtual_time::now(), device_time()};
  }

  std::map<Path, Totals> snapshot() const {
    std::map<Path, Totals> all = finished_;
    for (const Call& call : stack_) {
      if (!call.is_recorded) continue;
      ++all[call.path].open_calls;
      all[call.path].host += virtual_time::now() - call.host_begin;
    }
    return all;
  }

 private:
  struct Call {
    Path path;
    bool is_recorded;
    Nanoseconds host_begin;
    Nanoseconds device_begin;
  };

  Nanoseconds device_time() const { return std::max(virtual_time::now(), busy_until_); }

  std::vector<Call> stack_;
  std::map<Path, Totals> finished_;
  Nanoseconds busy_until_ = 0;
};

std::size_t count_regions(const std::vector<Region>& regions) {
  std::size_t total = regions.size();
  for (const Region& region : regions) total += count_regions(region.children);
  return total;
}

void expect_agreement(const Profile& profile, const Model& model, bool has_clock) {
  const std::map<Path, Model::Totals> expected = model.snapshot();
  ASSERT_EQ(count_regions(profile.executors[0].regions), expected.size());
  ASSERT_EQ(warnings_of(profile).find("no matching push") != std::string::npos,
            model.had_stray_pop);
  for (const auto& [path, totals] : expected) {
    const Region* region = profile.find(path);
    ASSERT_NE(region, nullptr);
    ASSERT_EQ(region->calls, totals.calls);
    ASSERT_EQ(region->timed_calls, totals.calls);
    ASSERT_EQ(region->open_calls, totals.open_calls);
    ASSERT_EQ(from_ms(region->host.total_ms), totals.host);
    ASSERT_EQ(from_ms(region->host.max_ms), totals.longest_on_host);
    ASSERT_GE(region->host.self_ms, 0);
    if (totals.open_calls > 0) continue;
    ASSERT_EQ(region->device.has_value(), has_clock);
    if (has_clock) {
      ASSERT_TRUE(is_exactly(region->device->total_ms, to_ms(totals.device)));
    }
  }
}

struct Action {
  enum Kind { push, open_guard, close, launch, progress, enable, disable, reset, snapshot };

  Kind kind;
  std::string name;
};

Action random_action(std::mt19937& random) {
  std::discrete_distribution<int> kinds{50, 50, 110, 50, 50, 8, 3, 1, 2};
  const auto kind = static_cast<Action::Kind>(kinds(random));
  return {kind, std::string(1, static_cast<char>('a' + random() % 3))};
}

/// A loop's body, which closes all that it opens. When it repeats, the engine predicts its regions.
std::vector<Action> random_loop_body(std::mt19937& random) {
  std::vector<Action> body;
  std::size_t depth = 0;
  while (body.size() < 12) {
    const Action action = random_action(random);
    if (action.kind > Action::progress || (action.kind == Action::close && depth == 0)) continue;
    if (action.kind == Action::push || action.kind == Action::open_guard) ++depth;
    if (action.kind == Action::close) --depth;
    body.push_back(action);
  }
  body.insert(body.end(), depth, {Action::close, ""});
  return body;
}

/// Does everything to a profiler and to the model alike.
class Twins {
 public:
  /// Without a stream the profiler has no clock.
  Twins(const std::shared_ptr<FakeStream>& stream, unsigned seed)
      : stream_(stream),
        profiler_({}, stream ? std::make_unique<FakeClock>(stream) : nullptr,
                  Profiler::Environment::ignored),
        random_(seed) {}

  void perform(const Action& action) {
    const auto time = static_cast<Nanoseconds>(random_() % 1'000'000);
    switch (action.kind) {
      case Action::push:
        profiler_.push_region(action.name);
        guards_.emplace_back();
        return model_.push(action.name);
      case Action::open_guard:
        guards_.emplace_back(new ScopedRegion(profiler_.region(action.name)));
        return model_.push(action.name);
      case Action::close:
        if (guards_.empty() || guards_.back() == nullptr) profiler_.pop_region();
        if (!guards_.empty()) guards_.pop_back();
        return model_.pop();
      case Action::launch:
        if (stream_) stream_->launch(time);
        return model_.launch(time);
      case Action::progress:
        return virtual_time::advance(time);
      case Action::enable: {
        ProfilingOptions options;
        options.timeline = random_() % 2 == 0;
        profiler_.enable(options);
        model_.enabled = true;
        return;
      }
      case Action::disable:
        profiler_.disable();
        model_.enabled = false;
        return;
      case Action::reset:
        profiler_.reset();
        return model_.reset();
      case Action::snapshot:
        return expect_agreement(profiler_.profile(), model_, stream_ != nullptr);
    }
  }

  void close_all_and_compare() {
    while (!guards_.empty()) perform({Action::close, ""});
    perform({Action::snapshot, ""});
  }

 private:
  std::shared_ptr<FakeStream> stream_;
  Profiler profiler_;
  Model model_;
  std::mt19937 random_;
  std::vector<std::unique_ptr<ScopedRegion>> guards_;  ///< Null for a region that was pushed.
};

std::vector<Action> random_program(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Action> program;
  while (program.size() < 2000) program.push_back(random_action(random));
  return program;
}

/// Now and then a random action comes in between, and so upsets a prediction.
std::vector<Action> looping_program(unsigned seed) {
  std::mt19937 random(seed);
  const std::vector<Action> body = random_loop_body(random);
  std::vector<Action> program{{Action::enable, ""}};
  while (program.size() < 3000) {
    for (const Action& action : body) {
      if (random() % 100 == 0) program.push_back(random_action(random));
      program.push_back(action);
    }
  }
  return program;
}

void expect_programs_agree(std::vector<Action> (*make_program)(unsigned), bool has_clock) {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const auto stream = has_clock ? std::make_shared<FakeStream>() : nullptr;
    {
      Twins twins(stream, seed);
      const std::vector<Action> program = make_program(seed);
      for (std::size_t step = 0; step < program.size(); ++step) {
        twins.perform(program[step]);
        ASSERT_FALSE(testing::Test::HasFatalFailure()) << "step " << step;
      }
      ASSERT_NO_FATAL_FAILURE(twins.close_all_and_compare());
    }
    ASSERT_TRUE(!has_clock || stream->live_events() == 0);
  }
}

TEST(PropertyTests, RandomProgramsOnAStream) { expect_programs_agree(random_program, true); }
TEST(PropertyTests, RandomProgramsOnTheHost) { expect_programs_agree(random_program, false); }
TEST(PropertyTests, LoopsOnAStream) { expect_programs_agree(looping_program, true); }
TEST(PropertyTests, LoopsOnTheHost) { expect_programs_agree(looping_program, false); }

}  // namespace
}  // namespace laptime::test
