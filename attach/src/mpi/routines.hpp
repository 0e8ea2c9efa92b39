#pragma once

#include <string_view>

namespace laptime::attach::mpi {

/// The calls that may wait for another rank or for a file. No argument is read, so the names suit
/// any MPI. The Fortran bindings end in these C functions.
inline constexpr std::string_view routines[]{
    // Between two ranks
    "MPI_Send", "MPI_Bsend", "MPI_Rsend", "MPI_Ssend", "MPI_Recv", "MPI_Mrecv", "MPI_Sendrecv",
    "MPI_Sendrecv_replace", "MPI_Probe", "MPI_Mprobe", "MPI_Wait", "MPI_Waitall", "MPI_Waitany",
    "MPI_Waitsome", "MPI_Buffer_detach",
    // Collectives
    "MPI_Barrier", "MPI_Bcast", "MPI_Gather", "MPI_Gatherv", "MPI_Scatter", "MPI_Scatterv",
    "MPI_Allgather", "MPI_Allgatherv", "MPI_Alltoall", "MPI_Alltoallv", "MPI_Alltoallw",
    "MPI_Reduce", "MPI_Allreduce", "MPI_Reduce_scatter", "MPI_Reduce_scatter_block", "MPI_Scan",
    "MPI_Exscan", "MPI_Neighbor_allgather", "MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall",
    "MPI_Neighbor_alltoallv", "MPI_Neighbor_alltoallw",
    // Communicators
    "MPI_Comm_dup", "MPI_Comm_dup_with_info", "MPI_Comm_create", "MPI_Comm_create_group",
    "MPI_Comm_create_from_group", "MPI_Comm_split", "MPI_Comm_split_type", "MPI_Cart_create",
    "MPI_Cart_sub", "MPI_Graph_create", "MPI_Dist_graph_create", "MPI_Dist_graph_create_adjacent",
    "MPI_Intercomm_create", "MPI_Intercomm_merge", "MPI_Comm_accept", "MPI_Comm_connect",
    "MPI_Comm_disconnect", "MPI_Comm_spawn", "MPI_Comm_spawn_multiple",
    // Windows
    "MPI_Win_create", "MPI_Win_create_dynamic", "MPI_Win_allocate", "MPI_Win_allocate_shared",
    "MPI_Win_free", "MPI_Win_fence", "MPI_Win_start", "MPI_Win_complete", "MPI_Win_wait",
    "MPI_Win_lock", "MPI_Win_lock_all", "MPI_Win_unlock", "MPI_Win_unlock_all", "MPI_Win_flush",
    "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all",
    // Files
    "MPI_File_open", "MPI_File_close", "MPI_File_sync", "MPI_File_set_view", "MPI_File_set_size",
    "MPI_File_preallocate", "MPI_File_read", "MPI_File_read_at", "MPI_File_read_all",
    "MPI_File_read_at_all", "MPI_File_read_shared", "MPI_File_read_ordered",
    "MPI_File_read_all_end", "MPI_File_read_at_all_end", "MPI_File_read_ordered_end",
    "MPI_File_write", "MPI_File_write_at", "MPI_File_write_all", "MPI_File_write_at_all",
    "MPI_File_write_shared", "MPI_File_write_ordered", "MPI_File_write_all_end",
    "MPI_File_write_at_all_end", "MPI_File_write_ordered_end"};

}  // namespace laptime::attach::mpi
