#include <sys/resource.h>

#include <clocale>
#include <cmath>
#include <csignal>
#include <laptime/executors.hpp>
#include <nlohmann/json.hpp>

#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string> awkward_names{"say \"hi\"", "back\\slash",       "a,b",
                                             "two\nlines", "</script><script>", "=1+1",
                                             "größe 解",   "\x1b[31m"};

Profile recorded(const std::vector<std::string>& names) {
  const auto executor = HostExecutor::create();
  ProfilingOptions options;
  options.timeline = true;
  executor->enable_profiling(options);
  for (int call = 0; call < 1500; ++call) {
    for (const std::string& name : names) const auto region = executor->region(name, Work{0.5, 3});
  }
  mark("done");
  return executor->profile();
}

testing::AssertionResult load_fails(const std::string& content, const std::string& message) {
  return throws<InputError>([&] { Profile::load(Scratch().write("p.json", content)); }, message);
}

std::string with_regions(const std::string& regions) {
  return R"({"format":"laptime-profile","version":1,"executors":[{"label":"x","regions":)" +
         regions + "}]}";
}

std::vector<std::vector<std::string>> parse_csv(const std::string& text) {
  std::vector<std::vector<std::string>> rows{{""}};
  bool is_quoted = false;
  for (std::size_t at = 3; at + 2 < text.size(); ++at) {
    if (text[at] == '"' && !(is_quoted && text[at + 1] == '"')) {
      is_quoted = !is_quoted;
    } else if (text[at] == ',' && !is_quoted) {
      rows.back().emplace_back();
    } else if (text[at] == '\r' && !is_quoted) {
      rows.push_back({""});
      ++at;
    } else {
      rows.back().back() += text[text[at] == '"' ? ++at : at];
    }
  }
  return rows;
}

TEST(ProfileFileTests, ASavedProfileLoadsWhole) {
  const Scratch folder;
  Profile profile = recorded({"a", "b"});
  profile.metadata = {{"text", "x"},  {"flag", true}, {"count", -3},
                      {"whole", 2.0}, {"real", 0.1},  {"bad", NAN}};
  profile.residuals = {{1, 0.5}, {2, NAN}};
  profile.executors[0].regions[0].device = profile.executors[0].regions[1].host;
  profile.executors[0].timeline.activity = {{0, 7, 100, 200}};
  profile.executors[0].warnings = {"careful"};
  profile.save(folder / "first.json");
  const Profile loaded = Profile::load(folder / "first.json");
  loaded.save(folder / "second.json");
  EXPECT_EQ(read_file(folder / "first.json"), read_file(folder / "second.json"));
  EXPECT_EQ(printed(loaded), printed(profile));
  EXPECT_EQ(loaded.executors[0].timeline.spans.back().host_end_ns,
            profile.executors[0].timeline.spans.back().host_end_ns);
  EXPECT_EQ(std::get<double>(loaded.metadata.at("whole").value()), 2);
  EXPECT_EQ(std::get<std::int64_t>(loaded.metadata.at("count").value()), -3);
}

TEST(ProfileFileTests, TheKeysAreThoseOfTheFormat) {
  const Scratch folder;
  recorded({"a"}).save(folder / "p.json");
  const auto json = nlohmann::json::parse(read_file(folder / "p.json"));
  EXPECT_EQ(json.at("format"), "laptime-profile");
  EXPECT_EQ(json.at("version"), 1);
  const auto& executor = json.at("executors").at(0);
  for (const char* key : {"label", "kind", "device", "hostname", "rank", "warnings"})
    EXPECT_TRUE(executor.contains(key)) << key;
  const auto& region = executor.at("regions").at(0);
  for (const char* key :
       {"name", "timed_calls", "captured_calls", "threads", "bytes", "wait_ms", "children"})
    EXPECT_TRUE(region.contains(key)) << key;
  for (const char* key :
       {"total_ms", "self_ms", "first_ms", "min_ms", "median_ms", "p99_ms", "max_ms", "histogram"})
    EXPECT_TRUE(region.at("host").contains(key)) << key;
  EXPECT_TRUE(region.at("device").is_null());
  EXPECT_TRUE(region.at("flops").is_number_integer());
  EXPECT_EQ(region.at("calls"), 1500);
}

TEST(ProfileFileTests, UnknownKeysAndAnEditorsHabitsDoNoHarm) {
  const Profile profile = Profile::load(Scratch().write(
      "p.json",
      "\xEF\xBB\xBF{\"format\": \"laptime-profile\",\r\n\"version\": 1, \"new\": [1], "
      "\"metadata\": {\"grid\": [2, 3]},\r\n"
      R"("executors": [{"label": "x", "regions": [{"name": "a", "calls": 4.0, "timed_calls": 2, "later": {}, "host": {"total_ms": 3}}]}]})"));
  EXPECT_EQ(region_at(profile, {"a"}).calls, 4U);
  EXPECT_EQ(profile.metadata.at("grid").text(), "[2,3]");
  EXPECT_TRUE(contains(printed(profile), "~3.00 ms"));
}

TEST(ProfileFileTests, BadFilesGetAClearError) {
  const std::string good = with_regions(R"([{"name":"a","calls":1,"host":{"total_ms":1}}])");
  for (std::size_t size = 1; size < good.size(); ++size)
    EXPECT_TRUE(load_fails(good.substr(0, size), "p.json is cut off"));
  EXPECT_TRUE(load_fails("", "is empty"));
  EXPECT_TRUE(load_fails("%%MatrixMarket", "not a laptime profile: line 1"));
  EXPECT_TRUE(load_fails("[1]", "not a laptime profile"));
  EXPECT_TRUE(load_fails(R"({"traceEvents":[]})", "it is a trace"));
  EXPECT_TRUE(load_fails(R"({"format":"laptime-profile","version":2})", "version 2, newer"));
  EXPECT_TRUE(load_fails(with_regions(R"([{"name":"a","calls":-1}])"),
                         "in region \"a\", \"calls\" must be"));
  EXPECT_TRUE(load_fails(with_regions(R"([{"name":"a","calls":1}])"), "\"host\" is missing"));
  EXPECT_TRUE(
      load_fails(with_regions(R"([],"timeline":{"marks":[[0,0,0]]})"), "\"names\" must be"));
  std::string deep;
  for (int depth = 0; depth < 20'000; ++depth)
    deep += R"([{"name":"a","calls":1,"host":{"total_ms":1},"children":)";
  deep += "[]";
  for (int depth = 0; depth < 20'000; ++depth) deep += "}]";
  EXPECT_TRUE(load_fails(with_regions(deep), "deeper than the limit"));
  EXPECT_TRUE(throws<InputError>([] { Profile::load(Scratch() / "absent.json"); }, "No such file"));
  EXPECT_TRUE(throws<InputError>([] { Profile::load(Scratch().path()); }, "Is a directory"));
}

TEST(ProfileFileTests, AFailedSaveLeavesTheGoodFile) {
  const Scratch folder;
  const fs::path path = folder.write("p.json", "good");
  const Profile profile = recorded({"a"});
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const testing::AssertionResult failed =
      throws<InputError>([&] { profile.save(path); }, "cannot write");
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(failed);
  EXPECT_EQ(read_file(path), "good");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(ProfileFileTests, SavingKeepsLinksAndPermissions) {
  const Scratch folder;
  fs::permissions(folder.write("real.json", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real.json", folder / "link.JSON");
  sample_profile({}).save(folder / "link.JSON");
  EXPECT_TRUE(fs::is_symlink(folder / "link.JSON"));
  EXPECT_EQ(Profile::load(folder / "real.json").executors.size(), 1U);
  EXPECT_EQ(fs::status(folder / "real.json").permissions() & fs::perms::others_read,
            fs::perms::none);
  EXPECT_TRUE(
      throws<InputError>([&] { Profile::check_destination(folder / "p.xml"); }, "must end in"));
  EXPECT_TRUE(throws<InputError>([&] { Profile::check_destination(folder / "no/p.json"); },
                                 "No such file"));
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST(ProfileFileTests, AwkwardNamesStayTextInEveryFormatUnderADecimalComma) {
  std::vector<std::string> names = awkward_names;
  names.emplace_back("bad \xFF byte");
  const Profile profile = recorded(names);
  const Scratch folder;
  const std::vector<std::string> files{"p.json", "p.trace.json", "p.csv", "p.txt", "p.html"};
  for (const std::string& file : files) profile.save(folder / ("plain-" + file));
  const std::locale before =
      std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  // The C library's locale as well, where the machine has one such.
  std::setlocale(LC_NUMERIC, "de_DE.UTF-8");
  for (const std::string& file : files) profile.save(folder / file);
  const Profile loaded = Profile::load(folder / "p.json");
  const std::string table = printed(profile);
  std::setlocale(LC_NUMERIC, "C");
  std::locale::global(before);
  for (const std::string& file : files)
    EXPECT_TRUE(read_file(folder / file) == read_file(folder / ("plain-" + file))) << file;

  const auto trace = nlohmann::json::parse(read_file(folder / "p.trace.json")).at("traceEvents");
  const auto rows = parse_csv(read_file(folder / "p.csv"));
  ASSERT_EQ(rows.size(), names.size() + 1);
  for (std::size_t index = 0; index < awkward_names.size(); ++index) {
    const std::string& name = awkward_names[index];
    EXPECT_EQ(region_at(loaded, {name}).bytes, 750);
    EXPECT_EQ(std::count_if(trace.begin(), trace.end(),
                            [&](const auto& event) { return event.at("name") == name; }),
              1500);
    EXPECT_EQ(rows[index + 1].size(), rows[0].size());
    EXPECT_EQ(rows[index + 1][2], std::isalpha(name[0]) != 0 ? name : "'" + name);
  }
  EXPECT_NE(loaded.find({"bad \xEF\xBF\xBD byte"}), nullptr);
  EXPECT_EQ(table, read_file(folder / "p.txt"));
  EXPECT_TRUE(contains(table, "two\\nlines"));
  EXPECT_FALSE(contains(table, "\x1b"));
  EXPECT_FALSE(contains(read_file(folder / "p.html"), "</script><script>\""));
}

TEST(ProfileFileTests, AbsentFiguresAreNotMadeUp) {
  Profile profile = Profile::from_json(
      with_regions(R"([{"name":"a","calls":4,"host":{"total_ms":8},)"
                   R"("children":[{"name":"b","calls":2,"host":{"total_ms":3}}]}])"));
  EXPECT_TRUE(
      contains(squeezed(printed(profile)), "a 4 8.00 ms 5.00 ms 100.0% b 2 3.00 ms 3.00 ms"));
  EXPECT_FALSE(contains(printed(profile), "Median"));
  const Scratch folder;
  profile.save(folder / "p.csv");
  EXPECT_TRUE(contains(read_file(folder / "p.csv"), ",8,5,,,,,,false,"));
  profile.append(sample_profile({sample_region("a", 8, 4)}));
  profile.executors[1].label = "x";
  EXPECT_FALSE(contains(printed(profile), "Median"));
}

TEST(ProfileFileTests, AnyLayoutOfTheJsonLoadsTheSame) {
  Profile profile = recorded({"a", "say \"]}\\", "größe"});
  profile.metadata = {{"ä\"", "}"}};
  auto json = nlohmann::json::parse(profile.to_json());
  json["executors"][0]["extra"] = {{"text", "\"]},"}, {"list", {1, {2}, nullptr}}};
  // Sorted keys put "format" after "executors", and "name" after "calls".
  EXPECT_TRUE(Profile::from_json(json.dump(1, '\t', true)).to_json() == profile.to_json());
  json["executors"][0]["regions"][0]["calls"] = 1.5;
  EXPECT_TRUE(load_fails(json.dump(), "in region \"a\", \"calls\" must be"));
  json["version"] = 2;
  EXPECT_TRUE(load_fails(json.dump(), "version 2, newer"));
}

// Small blocks freed between the profiles that are kept would slow each further load.
TEST(ProfileFileTests, LoadingTakesNoHeapBlockPerValue) {
  const std::string text = recorded({"a", "b"}).to_json();
  Profile loaded;
  EXPECT_LT(allocations_during([&] { loaded = Profile::from_json(text); }), 300U);
  EXPECT_EQ(loaded.executors.at(0).timeline.spans.size(), 3000U);
}

}  // namespace
}  // namespace laptime::test
