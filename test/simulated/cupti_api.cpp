// CUPTI's functions, defined against its own header, and its entry point as NVTX's listener.

#include "simulated/cupti.hpp"

#if LAPTIME_HAS_NVTX
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#endif

using laptime::simulated::Cupti;
using laptime::simulated::cupti;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the vendor's names differ
extern "C" {

CUptiResult cuptiGetVersion(std::uint32_t* version) { return cupti().get_version(*version); }

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** text) {
  *text = "a simulated error";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id,
                                 const char** name) {
  *name = cupti().callback_name(id);
  return *name != nullptr ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetTimestamp(std::uint64_t* time) {
  *time = Cupti::timestamp();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc /*callback*/,
                           void* /*user*/) {
  const CUptiResult result = cupti().subscribe();
  if (result == CUPTI_SUCCESS) *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&cupti());
  return result;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*subscriber*/) {
  return cupti().unsubscribe();
}

CUptiResult cuptiGetThreadIdType(CUpti_ActivityThreadIdType* type) {
  return cupti().get_thread_id_type(*type);
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  return cupti().set_thread_id_type(type);
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return cupti().register_callbacks(request, complete);
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return cupti().enable(kind); }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return cupti().disable(kind); }

CUptiResult cuptiActivityFlushAll(std::uint32_t flag) {
  return cupti().flush((flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0);
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, std::uint32_t /*stream*/,
                                              std::size_t* dropped) {
  return cupti().take_dropped(*dropped);
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                   std::uint64_t id) {
  return cupti().push_external_id(kind, id);
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                  std::uint64_t* id) {
  return cupti().pop_external_id(kind, *id);
}

CUptiResult cuptiActivityGetNextRecord(std::uint8_t* buffer, std::size_t valid_bytes,
                                       CUpti_Activity** record) {
  std::uint8_t* next = *record == nullptr ? buffer
                                          : reinterpret_cast<std::uint8_t*>(*record) +
                                                Cupti::record_size((*record)->kind);
  if (next >= buffer + valid_bytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return Cupti::record_size((*record)->kind) > 0 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

#if LAPTIME_HAS_NVTX
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size) == 0) return 0;
  const auto listen = [&](unsigned id, auto* handler) {
    *table[id] = reinterpret_cast<NvtxFunctionPointer>(handler);
  };
  listen(
      NVTX_CBID_CORE_MarkA, +[](const char* name) {
        cupti().add_marker(CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS, name);
      });
  listen(
      NVTX_CBID_CORE_RangePushA, +[](const char* name) {
        cupti().add_marker(CUPTI_ACTIVITY_FLAG_MARKER_START, name);
        return 0;
      });
  listen(
      NVTX_CBID_CORE_RangePop, +[] {
        cupti().add_marker(CUPTI_ACTIVITY_FLAG_MARKER_END, nullptr);
        return 0;
      });
  return 1;
}
#endif

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
