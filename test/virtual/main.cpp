#include "support/fixture.hpp"
#include "support/virtual_time.hpp"

namespace laptime::test {

std::vector<Backend> backends() {
  return {{"virtual_host", ExecutorKind::host, nullptr, true, [] {},
           [](double ms) { virtual_time::advance(from_ms(ms)); }}};
}

}  // namespace laptime::test

int main(int argc, char** argv) {
  laptime::test::virtual_time::install();
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
