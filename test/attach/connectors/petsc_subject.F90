! Twenty steps of conjugate gradients on a tridiagonal matrix of 1,000 rows, in a stage.
#include <petsc/finclude/petscksp.h>
program solve
  use petscksp
  implicit none
  PetscInt, parameter :: rows = 1000
  PetscScalar, parameter :: one = 1
  PetscInt :: row, first, last
  PetscErrorCode :: error
  PetscLogStage :: stage
  Mat :: a
  Vec :: x, b
  KSP :: solver

  call PetscInitialize(error)
  call MatCreate(PETSC_COMM_WORLD, a, error)
  call MatSetSizes(a, PETSC_DECIDE, PETSC_DECIDE, rows, rows, error)
  call MatSetUp(a, error)
  call MatGetOwnershipRange(a, first, last, error)
  do row = first, last - 1
    if (row > 0) call MatSetValue(a, row, row - 1, -one, INSERT_VALUES, error)
    call MatSetValue(a, row, row, 2 * one, INSERT_VALUES, error)
    if (row < rows - 1) call MatSetValue(a, row, row + 1, -one, INSERT_VALUES, error)
  end do
  call MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY, error)
  call MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY, error)
  call MatCreateVecs(a, x, b, error)
  call VecSet(b, one, error)
  call KSPCreate(PETSC_COMM_WORLD, solver, error)
  call KSPSetOperators(solver, a, a, error)
  call KSPSetFromOptions(solver, error)
  call PetscLogStageRegister('Solve', stage, error)
  call PetscLogStagePush(stage, error)
  call KSPSolve(solver, b, x, error)
  call PetscLogStagePop(error)
  call KSPDestroy(solver, error)
  call VecDestroy(x, error)
  call VecDestroy(b, error)
  call MatDestroy(a, error)
  call PetscFinalize(error)
end program
