// An NVTX tool, loaded through NVTX_INJECTION64_PATH as Nsight's is. It prints what it is told.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <cstdio>
#include <list>
#include <string>

namespace {

/// A handle is a pointer to a copy of the name.
template <class Handle>
Handle keep(const char* text) {
  static std::list<std::string> texts;
  return reinterpret_cast<Handle>(&texts.emplace_back(text));
}

const char* text_of(const void* handle) { return static_cast<const std::string*>(handle)->c_str(); }

void print(const char* what, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  const bool is_registered = attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED;
  std::printf("%s %s/%s\n", what, text_of(domain),
              is_registered ? text_of(attributes->message.registered) : "(not registered)");
}

nvtxDomainHandle_t create_domain(const char* name) { return keep<nvtxDomainHandle_t>(name); }

nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, const char* text) {
  std::fprintf(stderr, "register %s\n", text);
  return keep<nvtxStringHandle_t>(text);
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  print("push", domain, attributes);
  return 0;
}

int pop(nvtxDomainHandle_t domain) { return std::printf("pop %s\n", text_of(domain)); }

nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  static nvtxRangeId_t last = 0;
  print("start", domain, attributes);
  return ++last;
}

void end(nvtxDomainHandle_t domain, nvtxRangeId_t range) {
  std::printf("end %s/%d\n", text_of(domain), static_cast<int>(range));
}

void mark(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  print("mark", domain, attributes);
}

}  // namespace

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0) return 0;
  const auto install = [&](int id, auto* handler) {
    *table[id] = reinterpret_cast<NvtxFunctionPointer>(handler);
  };
  install(NVTX_CBID_CORE2_DomainCreateA, create_domain);
  install(NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
  install(NVTX_CBID_CORE2_DomainRangePushEx, push);
  install(NVTX_CBID_CORE2_DomainRangePop, pop);
  install(NVTX_CBID_CORE2_DomainMarkEx, mark);
  install(NVTX_CBID_CORE2_DomainRangeStartEx, start);
  install(NVTX_CBID_CORE2_DomainRangeEnd, end);
  return 1;
}
