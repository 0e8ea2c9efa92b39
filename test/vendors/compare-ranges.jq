# Compares a saved profile, the input, with the NVTX ranges of the same single-threaded run:
# $ranges[0] is [{name, start, end}], in nanoseconds and in order of their start.
#
# laptime pushes a range before it reads its clock, and pops it afterwards. However busy the
# machine is, a region therefore lasts no longer than its own range, and no less than the ranges
# inside it. The median holds a region with nothing inside from below, as few calls are
# interrupted between the push and the reading.

def clock_tolerance: 0.01;      # Each tool scales the CPU's counter for itself.
def histogram_tolerance: 0.03;  # laptime's median comes from a histogram.
def push_and_pop_ms: 0.01;
def calls_for_a_median: 100;

def regions_by_path:
  def descend($parent): ($parent + [.name]) as $path
    | {key: ($path | join("/")), value: .}, (.children[] | descend($path));
  [.executors[].regions[] | descend([])] | from_entries;

# Each range's path, as the ranges that enclose it give it, with its parent's path and its duration.
def nested:
  foreach .[] as $range ([]; map(select(.end > $range.start)) + [$range];
    map(.name)
    | {path: join("/"), parent: (.[:-1] | join("/")), ms: (($range.end - $range.start) / 1e6)});

def durations_by(key): group_by(key) | map({key: (.[0] | key), value: (map(.ms) | sort)}) | from_entries;

def quantile($share): .[length * $share | floor];

def complaints:
  if .region == null or .durations == null then "only one of the two has it"
  else
    .region.host as $host
    | (select(.region.calls != (.durations | length)) | "the calls differ"),
      (select($host.total_ms > (.durations | add) * (1 + clock_tolerance)) | "the total is too high"),
      (select($host.total_ms < .inside_ms * (1 - clock_tolerance)) | "the total is too low"),
      (.durations
       | select(length >= calls_for_a_median)
       | select($host.median_ms > quantile(0.55) * (1 + histogram_tolerance)
                or $host.median_ms < quantile(0.45) * (1 - histogram_tolerance) - push_and_pop_ms)
       | "the medians differ")
  end;

def rounded: (. // 0) * 1000 | round / 1000;

regions_by_path as $regions
| [$ranges[0] // [] | nested] as $calls
| ($calls | durations_by(.path)) as $own
| ($calls | durations_by(.parent)) as $inner
| [$regions + $own | keys[]
   | {path: ., region: $regions[.], durations: $own[.], inside_ms: ($inner[.] // [0] | add)}]
| [.[] | "\(.path): \(complaints)"] as $complaints
| (.[] | "\(.path): laptime \(.region.calls // 0) calls, \(.region.host.total_ms | rounded) ms; "
         + "Nsight \(.durations | length) calls, \(.durations // [] | add | rounded) ms"),
  if $calls == [] then error("Nsight Systems recorded no range of laptime's")
  elif $complaints != [] then error($complaints | join("\n"))
  else "All \($calls | length) ranges, on \(length) paths, agree with the profile."
  end
