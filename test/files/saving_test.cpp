#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <future>
#include <laptime/profiling/error.hpp>
#include <thread>

#include "formats/draft.hpp"
#include "formats/replace_file.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

namespace fs = std::filesystem;
using detail::Draft;
using detail::OwnedDescriptor;

void save_text(const fs::path& path, const std::string& text) {
  detail::replace_file(path, [&](std::ostream& out) { out << text; });
}

std::ptrdiff_t files_in(const Scratch& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

/// The wait status of a child process that exits with 0 if `work` gives true.
int status_of_child(const std::function<bool()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    [&]() noexcept { _exit(work() ? 0 : 1); }();
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

bool redirect_standard_output(const fs::path& log) {
  const OwnedDescriptor file(open(log.c_str(), O_WRONLY | O_APPEND));
  return dup2(file.number(), STDOUT_FILENO) == STDOUT_FILENO;
}

bool is_pending_or_blocked(int signal) {
  sigset_t pending;
  sigset_t blocked;
  sigpending(&pending);
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&pending, signal) == 1 || sigismember(&blocked, signal) == 1;
}

std::string descriptor_path(const OwnedDescriptor& file) {
  return "/dev/fd/" + std::to_string(file.number());
}

TEST(SavingTests, EveryNameOfStandardOutputAddsToTheLogInOrder) {
  const Scratch folder;
  fs::create_symlink("/dev/stdout", folder / "link.json");
  fs::create_directory_symlink("/proc/self/fd", folder / "descriptors");
  for (const char* name : {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link.json",
                           "descriptors/1", "job.log"}) {
    const fs::path log = folder.write("job.log", "earlier ");
    const int status = status_of_child([&] {
      fs::current_path(folder.path());
      if (!redirect_standard_output(log)) return false;
      std::printf("buffered ");
      detail::check_writable(name);
      save_text(name, "saved ");
      std::printf("later");
      return std::fflush(stdout) == 0 && detail::is_stream(name);
    });
    EXPECT_EQ(status, 0) << name;
    EXPECT_EQ(read_file(log), "earlier buffered saved later") << name;
    EXPECT_EQ(files_in(folder), 3) << name;
  }
}

TEST(SavingTests, ADescriptorGetsTheTableUnlessItsNameHasAnEnding) {
  const Scratch folder;
  const fs::path log = folder.write("job.log", "earlier\n");
  const OwnedDescriptor file(open(log.c_str(), O_WRONLY | O_APPEND));
  fs::create_symlink(descriptor_path(file), folder / "link.json");
  const Profile profile = sample_profile({sample_region("a", 1)});
  profile.save(descriptor_path(file));
  profile.save(folder / "link.json");
  EXPECT_EQ(read_file(log), "earlier\n" + printed(profile) + profile.to_json());
  EXPECT_FALSE(detail::is_stream(log));
  EXPECT_TRUE(detail::is_stream("/dev/null"));

  const OwnedDescriptor input(open(log.c_str(), O_RDONLY));
  EXPECT_TRUE(throws<InputError>([&] { Profile::check_destination(descriptor_path(input)); },
                                 "Bad file descriptor"));
}

TEST(SavingTests, AThreadThatHoldsStandardOutputStopsNoSave) {
  const Scratch folder;
  const fs::path log = folder.write("job.log", "");
  std::promise<void> locked;
  std::promise<void> saved;
  const OwnedDescriptor before(dup(STDOUT_FILENO));
  std::fflush(stdout);
  std::thread holder([&] {
    flockfile(stdout);
    locked.set_value();
    const auto waited = saved.get_future().wait_for(std::chrono::seconds(20));
    funlockfile(stdout);
    EXPECT_EQ(waited, std::future_status::ready);
  });
  locked.get_future().wait();
  if (redirect_standard_output(log)) save_text("-", "saved");
  dup2(before.number(), STDOUT_FILENO);
  saved.set_value();
  holder.join();
  EXPECT_EQ(read_file(log), "saved");
}

TEST(SavingTests, APipeThatDoesNotBlockGetsEverythingAndAClosedOneIsAnError) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  OwnedDescriptor reader(ends[0]);
  const OwnedDescriptor writer(ends[1]);
  ASSERT_EQ(fcntl(writer.number(), F_SETFL, O_NONBLOCK), 0);
  const std::string text = std::string(1 << 20, 'x') + "end";
  std::string received;
  std::thread slow_reader([&] {
    std::array<char, 512> block{};
    for (ssize_t size = 0; size >= 0 && received.size() < text.size();) {
      received.append(block.data(), static_cast<std::size_t>(size));
      if (received.size() < text.size()) size = read(reader.number(), block.data(), block.size());
    }
  });
  save_text(descriptor_path(writer), text);
  slow_reader.join();
  EXPECT_TRUE(received == text);

  reader = OwnedDescriptor();
  EXPECT_TRUE(throws<InputError>([&] { save_text(descriptor_path(writer), "x"); }, "Broken pipe"));
  errno = EDOM;
  detail::write_to_descriptor(writer.number(), "x");
  EXPECT_EQ(errno, EDOM);
  EXPECT_FALSE(is_pending_or_blocked(SIGPIPE));
}

TEST(SavingTests, AFileSizeLimitIsAnErrorAndNoSignal) {
  const Scratch folder;
  const fs::path path = folder.write("p.txt", "good");
  const int status = status_of_child([&] {
    std::signal(SIGXFSZ, SIG_DFL);
    const rlimit small{1000, 1000};
    return setrlimit(RLIMIT_FSIZE, &small) == 0 &&
           throws<InputError>([&] { save_text(path, std::string(2000, 'x')); }, "File too large") &&
           !is_pending_or_blocked(SIGXFSZ);
  });
  EXPECT_EQ(status, 0);
  EXPECT_EQ(read_file(path), "good");
  EXPECT_EQ(files_in(folder), 1);
}

TEST(SavingTests, AFailureInsideTheStreamKeepsTheGoodFile) {
  struct OutOfMemory : std::num_put<char> {
    iter_type do_put(iter_type /*out*/, std::ios_base& /*format*/, char /*fill*/,
                     long /*value*/) const override {
      throw std::bad_alloc();
    }
  };
  const Scratch folder;
  const fs::path path = folder.write("p.txt", "good");
  const auto write = [](std::ostream& out) {
    out.imbue(std::locale(out.getloc(), new OutOfMemory));
    out << "cut off" << 1L;
  };
  EXPECT_THROW(detail::replace_file(path, write), std::bad_alloc);
  EXPECT_EQ(read_file(path), "good");
  EXPECT_EQ(files_in(folder), 1);
}

TEST(SavingTests, ErrnoStaysTheCallers) {
  const Scratch folder;
  const fs::path path = folder / "new.json";
  const Profile profile = sample_profile({});
  errno = EDOM;
  Profile::check_destination(path);
  profile.save(path);
  profile.save("/dev/null");
  EXPECT_EQ(errno, EDOM);
}

class DraftTests : public testing::TestWithParam<Draft::Naming> {
 protected:
  static void commit_text(const fs::path& path, const std::string& text) {
    Draft draft(path, GetParam());
    detail::write_to_descriptor(draft.descriptor(), text);
    draft.commit();
  }

  Scratch folder;
};

TEST_P(DraftTests, KillsLeaveTheGoodFileAndNoPileOfDrafts) {
  const fs::path path = folder.write("p.txt", "good");
  for (int round = 0; round < 5; ++round) {
    const int status = status_of_child([&] {
      const Draft same_name(path, GetParam());
      const Draft own_name(folder / ("p" + std::to_string(getpid()) + "-own.txt"), GetParam());
      detail::write_to_descriptor(same_name.descriptor(), "half");
      return raise(SIGKILL) == 0;
    });
    EXPECT_TRUE(WIFSIGNALED(status));
    EXPECT_EQ(read_file(path), "good");
    EXPECT_LE(files_in(folder), 3);
  }
  save_text(path, "new");
  save_text(folder / ("p" + std::to_string(getpid()) + "-own.txt"), "new");
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(files_in(folder), 2);
}

TEST_P(DraftTests, SavesOfOnePathAtOnceEachLeaveAWholeFile) {
  constexpr std::size_t size = 20'000;
  const fs::path path = folder / "p.txt";
  std::vector<std::future<void>> savers;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    savers.push_back(std::async(std::launch::async, [&, letter] {
      for (int round = 0; round < 25; ++round) {
        commit_text(path, std::string(size, letter));
        const std::string found = read_file(path);
        EXPECT_TRUE(found == std::string(size, found.at(0)));
      }
    }));
  }
  for (std::future<void>& saver : savers) saver.get();
  EXPECT_EQ(files_in(folder), 1);
}

TEST_P(DraftTests, ALiveDraftIsNotTakenForAbandoned) {
  const fs::path path = folder / "p.txt";
  Draft slow(path, Draft::Naming::at_once);
  detail::write_to_descriptor(slow.descriptor(), "slow");
  commit_text(path, "quick");
  EXPECT_EQ(read_file(path), "quick");
  slow.commit();
  EXPECT_EQ(read_file(path), "slow");
}

INSTANTIATE_TEST_SUITE_P(Namings, DraftTests,
                         testing::Values(Draft::Naming::when_complete, Draft::Naming::at_once));

}  // namespace
}  // namespace laptime::test
