/* Queues products of 2,000 flops inside PETSc's events. It is linked with the simulated cuBLAS and
   driver of ../gpu, and needs none of their headers. */

#include <petscsys.h>

int cuDevicePrimaryCtxRetain(void** context, int device);
int cuCtxPushCurrent_v2(void* context);
int cublasDaxpy_v2(void* handle, int size);

static PetscErrorCode run_event(const char* name, PetscLogDouble logged) {
  void* handle[2] = {NULL, NULL};
  PetscLogEvent event;
  PetscCall(PetscLogEventRegister(name, PETSC_OBJECT_CLASSID, &event));
  PetscCall(PetscLogEventBegin(event, NULL, NULL, NULL, NULL));
  PetscCall(cublasDaxpy_v2(handle, 1000));
  PetscCall(PetscLogFlops(logged));
  return PetscLogEventEnd(event, NULL, NULL, NULL, NULL);
}

int main(int count, char** words) {
  void* context;
  PetscLogStage stage;
  if (cuDevicePrimaryCtxRetain(&context, 0) != 0 || cuCtxPushCurrent_v2(context) != 0) return 1;
  PetscCall(PetscInitialize(&count, &words, NULL, NULL));
  PetscCall(PetscLogStageRegister("Solve", &stage));
  PetscCall(PetscLogStagePush(stage));
  PetscCall(run_event("Same", 2000));
  PetscCall(run_event("More", 2500));
  PetscCall(run_event("Later", 0));
  PetscCall(PetscLogFlops(2000));
  PetscCall(PetscLogStagePop());
  return PetscFinalize();
}
