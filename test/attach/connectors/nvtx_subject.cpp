// Uses NVTX in the way that its argument names.

#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <thread>

#include "attach/subjects/tiny_blas.hpp"

namespace {

nvtxEventAttributes_t with_message(nvtxMessageType_t type, nvtxMessageValue_t message) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = type;
  attributes.message = message;
  return attributes;
}

nvtxEventAttributes_t registered(nvtxDomainHandle_t domain, const char* text) {
  nvtxMessageValue_t message{};
  message.registered = nvtxDomainRegisterStringA(domain, text);
  return with_message(NVTX_MESSAGE_TYPE_REGISTERED, message);
}

void push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t& attributes) {
  nvtxDomainRangePushEx(domain, &attributes);
}

void use_every_form() {
  nvtxDomainHandle_t solver = nvtxDomainCreateW(L"solver");
  for (int step = 0; step < 10; ++step) {
    std::printf("%d\n", nvtxRangePushA("step"));
    nvtxRangePushW(L"wide é€\U0001F600");
    push(solver, registered(solver, "dot"));
    dot_of_three();
    nvtxDomainRangePop(nvtxDomainCreateA("solver"));
    nvtxRangePop();
    const nvtxEventAttributes_t plain = with_message(NVTX_MESSAGE_TYPE_ASCII, {"attributes"});
    nvtxRangePushEx(&plain);
    nvtxDomainRangePop(nullptr);
    push(nullptr, with_message(NVTX_MESSAGE_UNKNOWN, {}));
    nvtxRangePop();
    nvtxMarkA("a mark");
    std::printf("%d\n", nvtxRangePop());
  }
}

void overlap() {
  nvtxDomainHandle_t io = nvtxDomainCreateA("io");
  const nvtxEventAttributes_t write = registered(io, "write");
  const nvtxRangeId_t first = nvtxRangeStartA("request");
  const nvtxRangeId_t second = nvtxRangeStartW(L"request");
  const nvtxRangeId_t third = nvtxDomainRangeStartEx(io, &write);
  dot_of_three();
  nvtxRangeEnd(first);
  std::thread([=] { nvtxRangeEnd(second); }).join();
  nvtxDomainRangeEnd(io, third);
  nvtxRangeEnd(first);
  nvtxRangeEnd(12345);
}

void interleave() {
  nvtxDomainHandle_t other = nvtxDomainCreateA("other");
  nvtxRangePushA("first");
  push(other, registered(other, "second"));
  nvtxRangePop();
  dot_of_three();
  nvtxDomainRangePop(other);
  dot_of_three();
}

void misuse() {
  nvtxRangePop();
  nvtxRangePushA("outer");
  for (int depth = 0; depth < 5000; ++depth) nvtxRangePushA("deep");
  for (int depth = 0; depth < 5000; ++depth) nvtxRangePop();
  dot_of_three();
  nvtxRangePop();
}

void spread() {
  const auto task = [] {
    nvtxRangePushA("task");
    dot_of_three();
    nvtxRangePop();
  };
  nvtxRangePushA("main");
  std::thread(task).join();
  const pid_t child = fork();
  nvtxRangePop();
  task();
  if (child == 0) _exit(0);
  waitpid(child, nullptr, 0);
}

void one_range() {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("one");
  push(domain, registered(domain, "range"));
  dot_of_three();
  nvtxDomainRangePop(domain);
}

}  // namespace

int main(int count, char** words) {
  const std::string way = count > 1 ? words[1] : "";
  if (way == "forms") use_every_form();
  if (way == "overlap") overlap();
  if (way == "interleave") interleave();
  if (way == "misuse") misuse();
  if (way == "spread") spread();
  if (way == "one") one_range();
}
