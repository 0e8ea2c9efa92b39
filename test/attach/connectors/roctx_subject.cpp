// Uses each function of ROCTX.

#include <cstdint>

#include "attach/subjects/tiny_blas.hpp"

extern "C" {
int roctxRangePushA(const char* text);
int roctxRangePop();
std::uint64_t roctxRangeStartA(const char* text);
void roctxRangeStop(std::uint64_t range);
void roctxMarkA(const char* text);
}

int main() {
  for (int step = 0; step < 3; ++step) {
    roctxRangePushA("step");
    const std::uint64_t request = roctxRangeStartA("request");
    dot_of_three();
    roctxMarkA("a mark");
    roctxRangePop();
    roctxRangeStop(request);
  }
}
