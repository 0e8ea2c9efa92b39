#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>

namespace laptime::detail::cupti {

/// CUPTI's functions, found at run time.
struct Library {
  decltype(&cuptiGetVersion) get_version = nullptr;
  decltype(&cuptiGetResultString) get_result_string = nullptr;
  decltype(&cuptiGetCallbackName) get_callback_name = nullptr;
  decltype(&cuptiGetTimestamp) get_timestamp = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiGetThreadIdType) get_thread_id_type = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_callbacks = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush_all = nullptr;
  decltype(&cuptiActivityGetNextRecord) get_next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) get_dropped = nullptr;
  decltype(&cuptiActivityPushExternalCorrelationId) push_external_id = nullptr;
  decltype(&cuptiActivityPopExternalCorrelationId) pop_external_id = nullptr;

  std::uint32_t version = 0;
  std::string path;

  /// What went wrong in `call`, as a clause for the report.
  std::string describe(CUptiResult result, const char* call) const;

  /// Throws TracingUnavailable.
  void check(CUptiResult result, const char* call) const;
};

/// Loads CUPTI on first use, and never unloads it. Throws TracingUnavailable.
const Library& library();

/// The same, but also throws for a release that can bring the traced program down.
const Library& safe_library();

}  // namespace laptime::detail::cupti
