// Diffusion on a ring of MPI ranks. The halo travels on a lane while the interior is computed.
// Rank 0 has more cells: it hides most of its exchange, while the others wait for it.

#include <iomanip>
#include <iostream>
#include <laptime/profiling/mpi.hpp>
#include <laptime/profiling/profiler.hpp>
#include <numeric>

#include "task_queue.hpp"

namespace {

void exchange_halo(double* u, std::size_t cells, int left, int right) {
  MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, left, 0, &u[cells + 1], 1, MPI_DOUBLE, right, 0,
               MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv(&u[cells], 1, MPI_DOUBLE, right, 0, &u[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

void diffuse(const double* now, double* next, std::size_t first, std::size_t last) {
  for (std::size_t i = first; i <= last; ++i) next[i] = (now[i - 1] + now[i] + now[i + 1]) / 3;
}

/// Advances `field`, whose first and last entries are the halo.
laptime::Profile simulate(std::vector<double>& field, int left, int right) {
  const std::size_t cells = field.size() - 2;
  std::vector<double> spare(field.size());
  TaskQueue compute_stream;
  TaskQueue halo_stream;

  // On CUDA, these two statements become:
  //   auto exec = laptime::CudaExecutor::create(0, compute_stream);
  //   laptime::Lane halo = exec->lane("halo", halo_stream);
  auto exec = std::make_unique<laptime::Profiler>(laptime::Identity{"queue", "custom", "threads"},
                                                  std::make_unique<QueueClock>(compute_stream));
  laptime::Lane halo = exec->lane("halo", std::make_unique<QueueClock>(halo_stream));

  exec->enable();  // An executor calls this enable_profiling().
  for (int step = 0; step < 50; ++step) {
    auto whole_step = exec->region("step");
    double* const now = field.data();
    double* const next = spare.data();
    halo_stream.wait_for(compute_stream);  // It sends what the step before has computed.
    {
      auto region = halo.region("halo exchange");
      halo_stream.submit([=] { exchange_halo(now, cells, left, right); });
    }
    {
      auto region = exec->region("interior", laptime::Work{16 * (cells - 2), 3 * (cells - 2)});
      compute_stream.submit([=] { diffuse(now, next, 2, cells - 1); });
    }
    exec->wait_for(halo);  // The stream waits; this thread carries on.
    auto region = exec->region("boundary");
    compute_stream.submit([=] {
      diffuse(now, next, 1, 1);
      diffuse(now, next, cells, cells);
    });
    field.swap(spare);
  }
  compute_stream.submit([] {}).wait();
  return exec->profile();
}

}  // namespace

int main(int count, char** words) {
  // The halo stream's thread calls MPI, but never while this one does.
  int thread_level = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_SERIALIZED, &thread_level);
  if (thread_level < MPI_THREAD_SERIALIZED) {
    std::cerr << "This MPI cannot be called from a second thread.\n";
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);  // By default, a failing MPI call ends the job.
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  std::vector<double> field(2 + (rank == 0 ? 1'500'000 : 1'000'000), rank);
  const laptime::Profile own = simulate(field, (rank + ranks - 1) % ranks, (rank + 1) % ranks);

  // Diffusion keeps the total, unless a boundary was computed before its halo had arrived.
  const double heat = std::accumulate(field.begin() + 1, field.end() - 1, 0.0);
  double total_heat = 0;
  MPI_Reduce(&heat, &total_heat, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);

  const laptime::Profile all = laptime::mpi::gather(own, MPI_COMM_WORLD);
  if (rank == 0) {
    const laptime::Region& exchange = *own.find({"step", "halo exchange"});
    const laptime::Region& wait = *own.find({"step", "wait for halo"});
    std::cout << all << std::fixed << std::setprecision(2) << "\nTotal heat: " << total_heat
              << "\nRank 0 spent " << exchange.device->total_ms << " ms in " << exchange.calls
              << " exchanges on the lane " << exchange.lane << ", and waited "
              << wait.device->total_ms << " ms for them.\n";
  }
  MPI_Finalize();
}
