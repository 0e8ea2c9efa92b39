#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

/// CUPTI's records, in the newest layouts that the tests know. The library reads older ones.
namespace laptime::test::cupti_records {

#if CUPTI_API_VERSION >= 130000
using Kernel = CUpti_ActivityKernel10;
using Copy = CUpti_ActivityMemcpy6;
using PeerCopy = CUpti_ActivityMemcpyPtoP4;
using Fill = CUpti_ActivityMemset4;
#else
using Kernel = CUpti_ActivityKernel4;
using Copy = CUpti_ActivityMemcpy;
using PeerCopy = CUpti_ActivityMemcpyPtoP;
using Fill = CUpti_ActivityMemset;
#endif
using Call = CUpti_ActivityAPI;
using Marker = CUpti_ActivityMarker2;
using Tie = CUpti_ActivityExternalCorrelation;

inline Tie tie(CUpti_ExternalCorrelationKind kind, std::uint64_t external_id, std::uint32_t call) {
  return {CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION, kind, external_id, call, 0};
}

/// A call, kernel, copy or fill.
template <class Record>
Record timed(CUpti_ActivityKind kind, std::uint32_t id, std::uint64_t start, std::uint64_t end) {
  Record record{};
  record.kind = kind;
  record.correlationId = id;
  record.start = start;
  record.end = end;
  return record;
}

inline Marker marker(CUpti_ActivityFlag flag, std::uint32_t id, std::uint64_t time,
                     std::uint32_t thread, const char* name = nullptr,
                     const char* domain = nullptr) {
  Marker record{};
  record.kind = CUPTI_ACTIVITY_KIND_MARKER;
  record.flags = flag;
  record.id = id;
  record.timestamp = time;
  record.objectKind = CUPTI_ACTIVITY_OBJECT_THREAD;
  record.objectId.pt.threadId = thread;
  record.name = name;
  record.domain = domain;
  return record;
}

}  // namespace laptime::test::cupti_records
