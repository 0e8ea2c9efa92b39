#include "petsc/listener.hpp"

#include <algorithm>
#include <utility>

#include "petsc/library.hpp"
#include "petsc/regions.hpp"

namespace laptime::attach::petsc::listener {
namespace {

using Callback = int (*)(int event, int, void*, void*, void*, void*);

/// Before 3.20 PETSc has one variable for each callback, so laptime's calls the one that it found.
class Chain {
 public:
  bool restart(Callback* variable) noexcept {
    *this = {};
    variable_ = variable;
    return variable != nullptr;
  }

  void put_in_front(Callback own) noexcept {
    if (variable_ != nullptr && *variable_ != own)
      earlier_ = std::exchange(next_, std::exchange(*variable_, own));
  }

  bool is_last() const noexcept { return variable_ != nullptr && next_ == nullptr; }

  /// A tool that chains in the same way calls back, and means the callback that it replaced.
  bool is_called_back() const noexcept { return depth_ > 0; }

  template <class... Arguments>
  int pass_on(Arguments... arguments) {
    const Callback next = depth_ == 0 ? next_ : depth_ == 1 ? earlier_ : nullptr;
    if (next == nullptr) return 0;
    ++depth_;
    const int error = next(arguments...);
    --depth_;
    return error;
  }

 private:
  Callback* variable_ = nullptr;
  Callback next_ = nullptr;
  Callback earlier_ = nullptr;
  int depth_ = 0;
};

/// PetscLogHandlers, from 3.20 on.
struct Handlers {
  struct Place {
    const void* handler;
    void (*methods[5])();
  };

  std::size_t in_use() const noexcept {
    return static_cast<std::size_t>(std::count_if(
        places.begin(), places.end(), [](const Place& one) { return one.handler != nullptr; }));
  }

  std::array<Place, 4> places;
};

Chain begin_chain;
Chain end_chain;
void* own_handler = nullptr;
const Handlers* handlers = nullptr;  ///< Null also if a later version has changed their size.

int on_begin(int event, int unused, void* first, void* second, void* third, void* fourth) {
  const int error = begin_chain.pass_on(event, unused, first, second, third, fourth);
  if (!begin_chain.is_called_back()) regions::begin_event(event);
  return error;
}

int on_end(int event, int unused, void* first, void* second, void* third, void* fourth) {
  if (!end_chain.is_called_back()) regions::end_event(event);
  return end_chain.pass_on(event, unused, first, second, third, fourth);
}

const Handlers* find_handlers(const link_map& library) noexcept {
  const auto* const found = variable<Handlers>(library, "PetscLogHandlers");
  Dl_info file{};
  void* symbol = nullptr;
  const bool has_symbol =
      found != nullptr && dladdr1(found, &file, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr;
  return has_symbol && static_cast<ElfW(Sym)*>(symbol)->st_size == sizeof *found ? found : nullptr;
}

template <class... Arguments>
bool succeeds(const link_map& library, const char* name, Arguments... arguments) noexcept {
  const auto function = real_function<int(Arguments...)>(library, name);
  return function != nullptr && function(arguments...) == 0;
}

/// As MPI_COMM_SELF, whose value differs from one MPI to the next. A word holds any of their
/// handles.
bool make_lone_communicator(const link_map& library, Word& made) noexcept {
  const Word* const world = variable<Word>(library, "PETSC_COMM_WORLD");
  int rank = 0;
  Word all = 0;
  Word alone = 0;
  return world != nullptr && succeeds(library, "PMPI_Comm_rank", *world, &rank) &&
         succeeds(library, "PMPI_Comm_group", *world, &all) &&
         succeeds(library, "PMPI_Group_incl", all, 1, &rank, &alone) &&
         succeeds(library, "PMPI_Comm_create_group", *world, alone, 0, &made) &&
         succeeds(library, "PMPI_Group_free", &alone) && succeeds(library, "PMPI_Group_free", &all);
}

/// PetscLogLegacyCallbacksBegin is collective, and would hang a job that has laptime on only some
/// ranks. It is left for a PETSc without MPI.
bool start_handler(const link_map& library) noexcept {
  if (handlers != nullptr && handlers->in_use() == handlers->places.size()) return false;
  Word communicator = 0;
  if (!make_lone_communicator(library, communicator)) {
    return succeeds(library, "PetscLogLegacyCallbacksBegin", &on_begin, &on_end, nullptr, nullptr);
  }
  return succeeds(library, "PetscLogHandlerCreateLegacy", communicator, &on_begin, &on_end, nullptr,
                  nullptr, &own_handler) &&
         succeeds(library, "PetscLogHandlerStart", own_handler);
}

}  // namespace

bool start(const link_map& library) noexcept {
  handlers = find_handlers(library);
  const bool has_begin = begin_chain.restart(variable<Callback>(library, "PetscLogPLB"));
  const bool has_end = end_chain.restart(variable<Callback>(library, "PetscLogPLE"));
  stay_in_front();
  if (has_begin && has_end) return true;
  // A PETSc that was built without logging lacks this one.
  return real_symbol(library, "PetscLogLegacyCallbacksBegin") != nullptr && start_handler(library);
}

void stop(const link_map& library) noexcept {
  void* handler = std::exchange(own_handler, nullptr);
  if (handler != nullptr && succeeds(library, "PetscLogHandlerStop", handler))
    succeeds(library, "PetscLogHandlerDestroy", &handler);
}

void stay_in_front() noexcept {
  begin_chain.put_in_front(on_begin);
  end_chain.put_in_front(on_end);
}

bool is_alone() noexcept {
  return handlers != nullptr ? handlers->in_use() == 1 : begin_chain.is_last();
}

}  // namespace laptime::attach::petsc::listener
