#pragma once

// Defined in the header so that it is compiled against the program's own MPI.

#include <mpi.h>

#include <algorithm>
#include <exception>
#include <laptime/profiling/error.hpp>
#include <laptime/profiling/profile.hpp>

namespace laptime::mpi {
namespace detail {

inline void check(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int length = 0;
  if (MPI_Error_string(code, text.data(), &length) != MPI_SUCCESS) length = 0;
  throw Error(std::string(call) + " failed: " + text.substr(0, static_cast<std::size_t>(length)));
}

/// A copy of a communicator, on which no message can be taken for one of the program's.
class Channel {
 public:
  explicit Channel(MPI_Comm original) {
    check(MPI_Comm_dup(original, &communicator_), "MPI_Comm_dup");
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { MPI_Comm_free(&communicator_); }

  /// Synchronous, so that thousands of ranks do not fill rank 0's buffers at once.
  void send_to_root(const std::string& text) const {
    for (std::size_t sent = 0; sent <= text.size(); sent += piece) {
      const auto size = static_cast<int>(std::min(piece, text.size() - sent));
      check(MPI_Ssend(text.data() + sent, size, MPI_CHAR, 0, 0, communicator_), "MPI_Ssend");
    }
  }

  std::string receive(int rank) const {
    std::string text;
    for (int size = piece; size == piece;) {
      MPI_Status status;
      check(MPI_Probe(rank, 0, communicator_, &status), "MPI_Probe");
      check(MPI_Get_count(&status, MPI_CHAR, &size), "MPI_Get_count");
      text.resize(text.size() + static_cast<std::size_t>(size));
      check(MPI_Recv(text.data() + text.size() - size, size, MPI_CHAR, rank, 0, communicator_,
                     MPI_STATUS_IGNORE),
            "MPI_Recv");
    }
    return text;
  }

 private:
  static constexpr std::size_t piece = std::size_t{1} << 20;  // A shorter one ends a text.
  MPI_Comm communicator_ = MPI_COMM_NULL;
};

}  // namespace detail

/// Gives rank 0 of `communicator` one profile of all its ranks, and the others an empty one.
/// Every rank must call it. Executors are numbered by their rank in `communicator`, and the
/// lowest rank's metadata wins. Throws Error if MPI returns one.
inline Profile gather(Profile profile, MPI_Comm communicator) {
  int rank = 0;
  int ranks = 0;
  detail::check(MPI_Comm_rank(communicator, &rank), "MPI_Comm_rank");
  detail::check(MPI_Comm_size(communicator, &ranks), "MPI_Comm_size");
  for (ExecutorProfile& executor : profile.executors) {
    executor.rank = rank;
    if (executor.run) executor.run->ranks = ranks;
  }
  const detail::Channel channel(communicator);
  if (rank != 0) {
    channel.send_to_root(profile.to_json());
    return {};
  }
  // Every rank is heard before an error is thrown, or the others would wait for ever.
  std::exception_ptr failure;
  for (int other = 1; other < ranks; ++other) {
    const std::string json = channel.receive(other);
    try {
      profile.append(Profile::from_json(json, "the profile of rank " + std::to_string(other)));
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return profile;
}

}  // namespace laptime::mpi
