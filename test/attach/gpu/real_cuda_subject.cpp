// Calls NVIDIA's real libraries without a handle, which needs no GPU, and prints their statuses.

#include <cublas_v2.h>
#include <cusparse.h>

#include <iostream>

int main() {
  double value = 1;
  int index = 0;
  std::cout << cublasDgemm(nullptr, CUBLAS_OP_N, CUBLAS_OP_T, 2, 3, 4, &value, &value, 2, &value, 3,
                           &value, &value, 2);
  cusparseSpMatDescr_t matrix = nullptr;
  cusparseDnVecDescr_t vector = nullptr;
  std::cout << cusparseCreateCsr(&matrix, 5, 5, 9, &index, &index, &value, CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
  std::cout << cusparseCreateDnVec(&vector, 5, &value, CUDA_R_64F);
  for (cusparseSpMatDescr_t operand : {matrix, cusparseSpMatDescr_t{}}) {
    std::cout << cusparseSpMV(nullptr, CUSPARSE_OPERATION_NON_TRANSPOSE, &value, operand, vector,
                              &value, vector, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, nullptr);
  }
  std::cout << cusparseDestroySpMat(matrix) << cusparseDestroyDnVec(vector) << '\n';
}
