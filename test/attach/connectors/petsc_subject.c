/* Solves a tridiagonal system of 1,000 rows in a stage, then logs work of its own in another.
   With -own_log it starts PETSc's log by itself, and writes it to log.csv. */

#include <petscksp.h>

static PetscErrorCode solve(void) {
  const PetscInt rows = 1000;
  PetscInt first, last;
  PetscLogStage stage;
  Mat a;
  Vec x, b;
  KSP solver;
  PetscCall(
      MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, 3, NULL, 2, NULL, &a));
  PetscCall(MatGetOwnershipRange(a, &first, &last));
  for (PetscInt row = first; row < last; ++row) {
    if (row > 0) PetscCall(MatSetValue(a, row, row - 1, -1, INSERT_VALUES));
    PetscCall(MatSetValue(a, row, row, 2, INSERT_VALUES));
    if (row < rows - 1) PetscCall(MatSetValue(a, row, row + 1, -1, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(a, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetOperators(solver, a, a));
  PetscCall(KSPSetFromOptions(solver));
  PetscCall(PetscLogStageRegister("Solve", &stage));
  PetscCall(PetscLogStagePush(stage));
  PetscCall(KSPSolve(solver, b, x));
  PetscCall(PetscLogStagePop());
  PetscCall(KSPDestroy(&solver));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  return MatDestroy(&a);
}

/* The stage is left open, as programs often do. */
static PetscErrorCode log_own_work(void) {
  PetscLogStage stage;
  PetscLogEvent event;
  PetscCall(PetscLogStageRegister("Own", &stage));
  PetscCall(PetscLogEventRegister("Recursive", PETSC_OBJECT_CLASSID, &event));
  PetscCall(PetscLogStagePush(stage));
  PetscCall(PetscLogFlops(7));
  for (int depth = 0; depth < 3; ++depth) {
    PetscCall(PetscLogEventBegin(event, NULL, NULL, NULL, NULL));
    PetscCall(PetscLogFlops(100));
  }
  for (int depth = 0; depth < 3; ++depth)
    PetscCall(PetscLogEventEnd(event, NULL, NULL, NULL, NULL));
  return PetscLogFlops(20);
}

static PetscErrorCode write_log(void) {
  PetscViewer viewer;
  PetscCall(PetscViewerASCIIOpen(PETSC_COMM_WORLD, "log.csv", &viewer));
  PetscCall(PetscViewerPushFormat(viewer, PETSC_VIEWER_ASCII_CSV));
  PetscCall(PetscLogView(viewer));
  PetscCall(PetscViewerPopFormat(viewer));
  return PetscViewerDestroy(&viewer);
}

int main(int count, char** words) {
  PetscBool has_own_log, is_logging;
  PetscCall(PetscInitialize(&count, &words, NULL, NULL));
  /* A collective call before any of PETSc's, which one of laptime's own must not be taken for. */
  PetscCallMPI(MPI_Barrier(PETSC_COMM_WORLD));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-own_log", &has_own_log));
  PetscCall(PetscLogIsActive(&is_logging));
  if (has_own_log && !is_logging) PetscCall(PetscLogDefaultBegin());
  PetscCall(solve());
  PetscCall(log_own_work());
  if (has_own_log) PetscCall(write_log());
  return PetscFinalize();
}
