#include <pthread.h>

#include <functional>
#include <laptime/profiling/error.hpp>
#include <laptime/profiling/options.hpp>
#include <nlohmann/json.hpp>

#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::string document(const std::string& executor_members, const std::string& members = "") {
  return R"({"format":"laptime-profile","version":1,)" + members +
         R"("executors":[{"label":"x","regions":[],)" + executor_members + "}]}";
}

testing::AssertionResult is_refused(const std::string& text, const std::string& message) {
  return throws<InputError>([&] { Profile::from_json(text); }, message);
}

std::string with_history(const std::string& begin, const std::string& width, int intervals = 1) {
  std::string rows = "[1,2,null]";
  for (int row = 1; row < intervals; ++row) rows += ",[1,2,3]";
  return document(R"("regions":[{"name":"a","calls":1,"host":{"total_ms":1},"history":{)"
                  R"("begin_ms":)" +
                  begin + R"(,"interval_ms":)" + width + R"(,"intervals":[)" + rows + "]}}]");
}

Profile with_every_optional_key() {
  Profile profile = sample_profile({sample_region("step", 9, 3)});
  ExecutorProfile& executor = profile.executors[0];
  executor.asynchronous = false;
  executor.run = RunInfo{
      "2026-03-01T12:30:00.250Z", 20.5, "a\"pp", 77, 3, 4, "812", 1 << 20, "SIGTERM", 1.5, true};
  executor.timer = TimerSpans{sample_region("", 6, 2).host, 2};
  Region& step = executor.regions[0];
  step.history = {8, 4, {{2, 6, 5.5}, {1, 3, std::nullopt}}};
  step.open_ms = 0.25;
  step.worker_ms = 7;
  return profile;
}

TEST(JsonTests, OptionalKeysAreWrittenAndReadBack) {
  const std::string text = with_every_optional_key().to_json();
  const auto executor = nlohmann::json::parse(text).at("executors").at(0);
  EXPECT_EQ(executor.at("run"), R"({"started":"2026-03-01T12:30:00.250Z","wall_ms":20.5,
      "program":"a\"pp","pid":77,"threads":3,"ranks":4,"job":"812","peak_rss_bytes":1048576,
      "ended":"SIGTERM","outside_ms":1.5,"outside_estimated":true})"_json);
  EXPECT_EQ(executor.at("asynchronous"), false);
  EXPECT_EQ(executor.at("timer").at("calls"), 2);
  EXPECT_EQ(executor.at("timer").at("median_ms"), 3);
  const auto& step = executor.at("regions").at(0);
  EXPECT_EQ(step.at("history"),
            R"({"begin_ms":8,"interval_ms":4,"intervals":[[2,6,5.5],[1,3,null]]})"_json);
  EXPECT_EQ(step.at("open_ms"), 0.25);
  EXPECT_EQ(step.at("worker_ms"), 7);
  EXPECT_EQ(Profile::from_json(text).to_json(), text);
}

TEST(JsonTests, OptionalKeysMayBeLeftOut) {
  const std::string plain = sample_profile({sample_region("a", 1)}).to_json();
  for (const char* key : {"run", "timer", "asynchronous", "history", "open_ms", "worker_ms"})
    EXPECT_FALSE(contains(plain, '"' + std::string(key) + '"'));
  const ExecutorProfile executor =
      Profile::from_json(document(R"("run":{},"timer":{"calls":2,"total_ms":5})")).executors.at(0);
  EXPECT_TRUE(executor.run && !executor.run->outside_ms);
  EXPECT_EQ(executor.timer.value_or(TimerSpans{}).self_ms, 5);
  EXPECT_FALSE(executor.asynchronous.has_value());
}

TEST(JsonTests, ANegativeZeroIsSavedTheSameEachTime) {
  Region step = sample_region("step", 1);
  step.counters["drift"] = -0.0;
  const std::string saved = sample_profile({step}).to_json();
  EXPECT_EQ(Profile::from_json(saved).to_json(), saved);
}

TEST(JsonTests, TheTraceListsEachRunOnce) {
  Profile profile = with_every_optional_key();
  profile.append(with_every_optional_key());
  const Scratch folder;
  profile.save(folder / "p.trace.json");
  const auto runs = nlohmann::json::parse(read_file(folder / "p.trace.json"))["otherData"]["runs"];
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0].at("wall_ms"), 20.5);
  EXPECT_EQ(runs[0].at("ended"), "SIGTERM");
}

TEST(JsonTests, AHistoryMustKeepItsRules) {
  EXPECT_EQ(region_at(Profile::from_json(with_history("16", "8", 64)), {"a"}).history.begin_ms, 16);
  EXPECT_TRUE(is_refused(with_history("0", "1", 65), "in region \"a\", \"intervals\" must be"));
  for (const char* width : {"0", "0.5", "3"})
    EXPECT_TRUE(is_refused(with_history("0", width), "a power of two"));
  EXPECT_TRUE(is_refused(with_history("4", "8"), "a multiple of"));
  EXPECT_TRUE(is_refused(with_history("-8", "8"), "not negative"));
  EXPECT_TRUE(is_refused(with_history("9007199254740992", "1"), "2^53"));
  EXPECT_TRUE(is_refused(with_history("0", "4503599627370496", 3), "2^53"));
}

TEST(JsonTests, ErrorsNameThePlace) {
  EXPECT_TRUE(is_refused("\x1f\x8b\x08", "is compressed: gunzip it first"));
  EXPECT_TRUE(is_refused(document("\n\"unknown\":\n[tru]"), "line 3 is not valid JSON"));
  EXPECT_TRUE(is_refused(document("\n\"kind\":\"\xFF\""), "line 2 is not valid JSON"));
  EXPECT_TRUE(is_refused(document("\n\"rank\":1e999"), "too large to read, in line 2"));
  EXPECT_TRUE(is_refused(document(R"("run":{"pid":"7"})"), "in \"run\", \"pid\" must be"));
  EXPECT_TRUE(is_refused(document(R"("timer":{"calls":1})"), "in \"timer\", \"total_ms\" is"));
  EXPECT_TRUE(is_refused(document(R"("rank":2147483648)"), "\"rank\" must be"));
}

TEST(JsonTests, UnusualButValidJsonLoads) {
  const std::string deep = std::string(50'000, '[') + std::string(50'000, ']');
  const Profile profile = Profile::from_json(
      document(R"("rank":"first","r\u0061nk":3,"unknown":)" + deep,
               R"("metadata":{"u":18446744073709551615,"big":-100000000000000000000,)"
               R"("text":"\"100000000000000000000","o":{"b":1,"a":[1.0,null,true,"é"],"b":2}},)") +
      '\0');
  EXPECT_EQ(profile.executors.at(0).rank, 3);
  EXPECT_EQ(profile.metadata.at("u").text(), "18446744073709551615");
  EXPECT_EQ(std::get<double>(profile.metadata.at("big").value()), -1e20);
  EXPECT_EQ(profile.metadata.at("text").text(), "\"100000000000000000000");
  EXPECT_EQ(profile.metadata.at("o").text(), R"({"a":[1.0,null,true,"é"],"b":2})");
  EXPECT_TRUE(is_refused(document(R"("rank":0)", R"("metadata":{"d":)" + deep + "},"), "64 deep"));
}

TEST(JsonTests, ADeviceSelfTimeLooksThroughRegionsWithoutOne) {
  const Profile profile = Profile::from_json(
      document(R"("regions":[{"name":"a","calls":1,"host":{"total_ms":9},"device":{"total_ms":8},)"
               R"("children":[{"name":"b","calls":1,"host":{"total_ms":4},"children":[)"
               R"({"name":"c","calls":1,"host":{"total_ms":1},"device":{"total_ms":6}}]}]}])"));
  EXPECT_EQ(region_at(profile, {"a"}).host.self_ms, 5);
  EXPECT_EQ(region_at(profile, {"a"}).device.value_or(Times{}).self_ms, 2);
}

void run_on_stack_of(std::size_t bytes, std::function<void()> work) {
  pthread_attr_t attributes;
  ASSERT_EQ(pthread_attr_init(&attributes), 0);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, bytes), 0);
  const auto call = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, call, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(JsonTests, TheDeepestProfileIsSavedAndLoadedOnASmallStack) {
  Profile deep = sample_profile({});
  std::vector<Region>* level = &deep.executors[0].regions;
  for (std::size_t depth = 0; depth < limits::region_depth; ++depth)
    level = &level->emplace_back(sample_region("a", 1)).children;
  const Scratch folder;
  Profile loaded;
  run_on_stack_of(128 << 10, [&] {
    deep.save(folder / "p.json");
    deep.save(folder / "p.trace.json");
    loaded = Profile::load(folder / "p.json");
  });
  EXPECT_NE(loaded.find(std::vector<std::string>(limits::region_depth, "a")), nullptr);
  level->push_back(sample_region("a", 1));
  EXPECT_TRUE(is_refused(deep.to_json(), "deeper than the limit"));
}

}  // namespace
}  // namespace laptime::test
