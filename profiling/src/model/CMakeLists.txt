target_sources(laptime_profiling PRIVATE
  activity/attribution.cpp
  activity/housekeeping.cpp
  activity/summary.cpp
  diff/compare.cpp
  diff/matching.cpp
  diff/noise.cpp
  findings.cpp
  histogram.cpp
  history.cpp
  legend.cpp
  merge.cpp
  profile.cpp
  rates.cpp
  sections.cpp
  text.cpp
  timeline_merge.cpp)
