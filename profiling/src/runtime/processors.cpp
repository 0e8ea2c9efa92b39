#include "runtime/processors.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <fstream>
#include <map>

namespace laptime::detail::host {
namespace {

int configured_cpus() { return static_cast<int>(sysconf(_SC_NPROCESSORS_CONF)); }

/// The first word of a file about one CPU; empty if there is none.
std::string cpu_fact(int cpu, const std::string& file) {
  std::string word;
  std::ifstream("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + '/' + file) >> word;
  return word;
}

std::size_t size_of_cache(int cpu, const std::string& level) {
  return 1024 * std::strtoull(cpu_fact(cpu, level + "size").c_str(), nullptr, 10);
}

/// What /proc/cpuinfo says of the first processor.
std::map<std::string, std::string> first_cpuinfo() {
  std::map<std::string, std::string> facts;
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line) && !line.empty();) {
    const std::size_t colon = line.find(": ");
    if (colon == std::string::npos) continue;
    facts[line.substr(0, line.find_last_not_of(" \t:", colon) + 1)] = line.substr(colon + 2);
  }
  return facts;
}

/// Takes each CPU for a core where the system does not say.
Processors with_cores(int cpus, const std::set<int>& numbers) {
  std::set<std::string> cores;
  for (const int cpu : numbers) cores.insert(cpu_fact(cpu, "topology/thread_siblings_list"));
  cores.erase("");
  cpus = std::max(cpus, 1);
  return {cpus, cores.empty() ? cpus : std::min(cpus, static_cast<int>(cores.size()))};
}

}  // namespace

Processors all_processors() {
  std::set<int> numbers;
  for (int cpu = configured_cpus(); cpu-- > 0;) numbers.insert(cpu);
  return with_cores(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)), numbers);
}

Processors processors_among(const std::set<int>& cpus) {
  return with_cores(static_cast<int>(cpus.size()), cpus);
}

Processors allowed_processors() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) return all_processors();
  std::set<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.insert(cpu);
  }
  return processors_among(cpus);
}

std::string processor_name() {
  return first_cpuinfo().try_emplace("model name", "CPU").first->second;
}

std::string processor_model() {
  std::map<std::string, std::string> facts = first_cpuinfo();
  std::string model;
  for (const char* key : {"model name", "vendor_id", "cpu family", "model", "stepping", "flags",
                          "CPU implementer", "CPU part", "CPU variant", "Features"}) {
    model.append(facts[key]).append(";");
  }
  return model;
}

std::size_t memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

std::size_t cache_bytes(int threads) {
  for (const std::string level : {"cache/index3/", "cache/index2/"}) {
    std::set<std::string> caches;
    std::size_t bytes = 0;
    for (int cpu = configured_cpus(); cpu-- > 0;) {
      const std::string sharers = cpu_fact(cpu, level + "shared_cpu_list");
      if (!sharers.empty() && caches.insert(sharers).second) bytes = size_of_cache(cpu, level);
    }
    if (bytes > 0) return bytes * std::min(caches.size(), static_cast<std::size_t>(threads));
  }
  return 0;
}

std::size_t second_level_bytes_per_cpu() {
  std::size_t sharers = 0;
  for (const char digit : cpu_fact(0, "cache/index2/shared_cpu_map")) {
    sharers += std::bitset<4>(std::strtoul(std::string(1, digit).c_str(), nullptr, 16)).count();
  }
  return size_of_cache(0, "cache/index2/") / std::max<std::size_t>(sharers, 1);
}

}  // namespace laptime::detail::host
