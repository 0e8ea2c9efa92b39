#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

#include <cstdint>
#include <string>

namespace laptime::detail::cupti {

/// CUPTI's functions, found at run time.
class Library {
  void* handle_;  // First, since the functions are looked up in it.
  void* find(const char* name) const;

 public:
  /// Throws TracingUnavailable.
  Library();

#define LAPTIME_CUPTI_FUNCTION(member, name) \
  decltype(&(name)) member = reinterpret_cast<decltype(&(name))>(find(#name))
  LAPTIME_CUPTI_FUNCTION(get_version, cuptiGetVersion);
  LAPTIME_CUPTI_FUNCTION(get_result_string, cuptiGetResultString);
  LAPTIME_CUPTI_FUNCTION(get_callback_name, cuptiGetCallbackName);
  LAPTIME_CUPTI_FUNCTION(get_timestamp, cuptiGetTimestamp);
  LAPTIME_CUPTI_FUNCTION(subscribe, cuptiSubscribe);
  LAPTIME_CUPTI_FUNCTION(unsubscribe, cuptiUnsubscribe);
  LAPTIME_CUPTI_FUNCTION(get_thread_id_type, cuptiGetThreadIdType);
  LAPTIME_CUPTI_FUNCTION(set_thread_id_type, cuptiSetThreadIdType);
  LAPTIME_CUPTI_FUNCTION(register_callbacks, cuptiActivityRegisterCallbacks);
  LAPTIME_CUPTI_FUNCTION(enable, cuptiActivityEnable);
  LAPTIME_CUPTI_FUNCTION(disable, cuptiActivityDisable);
  LAPTIME_CUPTI_FUNCTION(flush_all, cuptiActivityFlushAll);
  LAPTIME_CUPTI_FUNCTION(get_next_record, cuptiActivityGetNextRecord);
  LAPTIME_CUPTI_FUNCTION(get_dropped, cuptiActivityGetNumDroppedRecords);
  LAPTIME_CUPTI_FUNCTION(push_external_id, cuptiActivityPushExternalCorrelationId);
  LAPTIME_CUPTI_FUNCTION(pop_external_id, cuptiActivityPopExternalCorrelationId);
#undef LAPTIME_CUPTI_FUNCTION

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
