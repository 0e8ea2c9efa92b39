#pragma once

#include <string_view>

namespace laptime::attach::gpu {

struct DataType {
  int code;                     ///< In cudaDataType. hipDataType has the same.
  std::string_view enumerator;  ///< Without its CUDA_ or HIP_.
  std::string_view name;
  double bytes;

  constexpr bool is_complex() const noexcept { return enumerator[0] == 'C'; }
};

inline constexpr DataType data_types[]{
    {0, "R_32F", "fp32", 4},          {1, "R_64F", "fp64", 8},
    {2, "R_16F", "fp16", 2},          {3, "R_8I", "int8", 1},
    {4, "C_32F", "complex-fp32", 8},  {5, "C_64F", "complex-fp64", 16},
    {6, "C_16F", "complex-fp16", 4},  {7, "C_8I", "complex-int8", 2},
    {8, "R_8U", "uint8", 1},          {10, "R_32I", "int32", 4},
    {14, "R_16BF", "bf16", 2},        {15, "C_16BF", "complex-bf16", 4},
    {28, "R_8F_E4M3", "fp8-e4m3", 1}, {29, "R_8F_E5M2", "fp8-e5m2", 1},
    {33, "R_4F_E2M1", "fp4", 0.5}};

/// A call with an operand of this type gets no work.
inline constexpr DataType unknown_type{-1, "?", "?", 0};

constexpr const DataType* type_with_code(int code) noexcept {
  for (const DataType& type : data_types) {
    if (type.code == code) return &type;
  }
  return &unknown_type;
}

/// The type that a letter in a routine's name stands for.
constexpr const DataType* type_with_letter(char letter) noexcept {
  constexpr int codes[]{0, 1, 4, 5, 2, 14};
  const std::size_t at = std::string_view("SDCZHT").find(letter);
  return at != std::string_view::npos ? type_with_code(codes[at]) : &unknown_type;
}

}  // namespace laptime::attach::gpu
