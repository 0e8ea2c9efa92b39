// Prints each ROCTX call, after the NAME that it was built with.

#include <cstdint>
#include <cstdio>

extern "C" {

int roctxRangePushA(const char* text) { return std::printf(NAME " push %s\n", text); }
int roctxRangePop() { return std::printf(NAME " pop\n"); }
void roctxMarkA(const char* text) { std::printf(NAME " mark %s\n", text); }

std::uint64_t roctxRangeStartA(const char* text) {
  static std::uint64_t last = 0;
  std::printf(NAME " start %s\n", text);
  return ++last;
}
void roctxRangeStop(std::uint64_t range) {
  std::printf(NAME " stop %d\n", static_cast<int>(range));
}

#if HAS_PAUSE
int roctxProfilerPause(std::uint64_t thread) {
  return std::printf(NAME " pause %d\n", static_cast<int>(thread)) < 0 ? 1 : 0;
}
int roctxProfilerResume(std::uint64_t thread) {
  return std::printf(NAME " resume %d\n", static_cast<int>(thread)) < 0 ? 1 : 0;
}
#endif
}
