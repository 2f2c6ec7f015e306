// The CPU time that Linux's control groups allow this process. A container sees all of its host's cores, even
// where it may keep only a few of them busy.
#pragma once

#include <fusefit/detail/util/text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t no_quota = std::numeric_limits<std::size_t>::max();

/// Empty if it cannot be read.
inline std::string system_file(const std::string& path) {
  std::string text;
  std::FILE* const file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return text;
  for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) text += static_cast<char>(c);
  std::fclose(file);
  return text;
}

/// The cores that one group's own quota amounts to, rounded up. Without one, its file says "max" or -1.
inline std::size_t quota_of_group(const std::string& folder, bool version_2) {
  const std::string text = version_2 ? system_file(folder + "/cpu.max")
                                     : concat(system_file(folder + "/cpu.cfs_quota_us"), ' ',
                                              system_file(folder + "/cpu.cfs_period_us"));
  const std::vector<std::string_view> fields = split_at(text, ' ');
  if (fields.size() != 2) return no_quota;
  const std::size_t time = parse<std::size_t>(trim(fields[0])).value_or(0);
  const std::size_t period = parse<std::size_t>(trim(fields[1])).value_or(0);
  return time == 0 || period == 0 ? no_quota : 1 + (time - 1) / period;
}

/// Whether "cpu" is among some names that have commas between them.
inline bool lists_cpu(std::string_view controllers) {
  return concat(',', controllers, ',').find(",cpu,") != std::string::npos;
}

/// This process's group, from lines of "number:controllers:group", or else empty. Version 2 lists no controllers.
inline std::string own_group(const std::string& root, bool version_2) {
  const std::string groups = system_file(root + "/proc/self/cgroup");
  for (const std::string_view line : split_at(groups, '\n')) {
    const std::vector<std::string_view> fields = split_at(line, ':');
    if (fields.size() >= 3 && (version_2 ? fields[1].empty() : lists_cpu(fields[1])))
      return std::string{line.substr(fields[0].size() + fields[1].size() + 2)};
  }
  return {};
}

/// The table of mounts writes blanks and backslashes as a backslash and three octal digits.
inline std::string mount_path(std::string_view field) {
  std::string path{field};
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos && at + 3 < path.size(); ++at)
    path.replace(at, 4, 1,
                 static_cast<char>(64 * (path[at + 1] - '0') + 8 * (path[at + 2] - '0') + path[at + 3] - '0'));
  return path;
}

/// The smallest quota on the way from the group `top`, which is mounted at `folder`, down to `group`. There is none
/// if that does not lie below `top`.
inline std::size_t quota_down_to(const std::string& group, std::string top, std::string folder, bool version_2) {
  if (!top.ends_with('/')) top += '/';
  const std::string way = group + '/';
  if (group.empty() || !way.starts_with(top)) return no_quota;
  std::size_t cores = quota_of_group(folder, version_2);
  for (const std::string_view step : split_at(std::string_view{way}.substr(top.size()), '/')) {
    if (step == "..") return no_quota;
    if (step.empty()) continue;
    folder += concat('/', step);
    cores = std::min(cores, quota_of_group(folder, version_2));
  }
  return cores;
}

/// The smallest quota of this process's group and of those above it, in cores. `root` holds proc and sys.
inline std::size_t cpu_quota(const std::string& root = {}) {
  std::size_t cores = no_quota;
  const std::string mounts = system_file(root + "/proc/self/mountinfo");
  for (const std::string_view line : split_at(mounts, '\n')) {
    // "number parent device top-group folder ... - type source controllers"
    const std::vector<std::string_view> fields = split_at(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool version_2 = type == "cgroup2";
    if (version_2 || (type == "cgroup" && lists_cpu(fields.back())))
      cores = std::min(cores, quota_down_to(own_group(root, version_2), mount_path(fields[3]),
                                            root + mount_path(fields[4]), version_2));
  }
  return cores;
}

} // namespace fusefit::detail
