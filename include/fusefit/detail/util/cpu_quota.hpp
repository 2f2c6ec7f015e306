// The CPU time that Linux's control groups allow this process. A container sees all of its host's cores, even
// where it may keep only a few of them busy.
#pragma once

#include <fusefit/detail/util/lists.hpp>
#include <fusefit/detail/util/text.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

inline constexpr std::size_t no_quota = std::numeric_limits<std::size_t>::max();

/// The cores that one group's own quota amounts to, rounded up. Without one, its file says "max" or -1.
inline std::size_t quota_of_group(const std::filesystem::path& folder, bool version_2) {
  std::string allowed;
  std::string period;
  if (version_2) {
    std::ifstream{folder / "cpu.max"} >> allowed >> period;
  } else {
    std::ifstream{folder / "cpu.cfs_quota_us"} >> allowed;
    std::ifstream{folder / "cpu.cfs_period_us"} >> period;
  }
  const std::size_t time = parse<std::size_t>(allowed).value_or(0);
  const std::size_t in_each = parse<std::size_t>(period).value_or(0);
  return time == 0 || in_each == 0 ? no_quota : 1 + (time - 1) / in_each;
}

/// This process's group, from lines of "number:controllers:group". Version 2 lists no controllers.
inline std::optional<std::filesystem::path> own_group(const std::filesystem::path& root, bool version_2) {
  std::ifstream groups{root / "proc/self/cgroup"};
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string_view> fields = split_at(line, ':');
    if (fields.size() >= 3 && contains<std::string_view>(split_at(fields[1], ','), version_2 ? "" : "cpu"))
      return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return std::nullopt;
}

/// The table of mounts writes blanks and backslashes as a backslash and three octal digits.
inline std::filesystem::path mount_path(std::string_view field) {
  std::string path{field};
  for (std::size_t at = 0; (at = path.find('\\', at)) != std::string::npos && at + 3 < path.size(); ++at)
    path.replace(at, 4, 1,
                 static_cast<char>(64 * (path[at + 1] - '0') + 8 * (path[at + 2] - '0') + path[at + 3] - '0'));
  return path;
}

/// The smallest quota of this process's group and of those above it, in cores. `root` holds proc and sys.
inline std::size_t cpu_quota(const std::filesystem::path& root = "/") {
  std::size_t cores = no_quota;
  std::ifstream mounts{root / "proc/self/mountinfo"};
  for (std::string line; std::getline(mounts, line);) {
    // "number parent device top-group folder ... - type source controllers"
    const std::vector<std::string_view> fields = split_at(line, ' ');
    if (fields.size() < 10) continue;
    const std::string_view type = fields[fields.size() - 3];
    const bool version_2 = type == "cgroup2";
    if (!version_2 && !(type == "cgroup" && contains<std::string_view>(split_at(fields.back(), ','), "cpu")))
      continue;
    const std::optional<std::filesystem::path> group = own_group(root, version_2);
    if (!group) continue;
    const std::filesystem::path below_top = group->lexically_relative(mount_path(fields[3]));
    if (below_top.empty() || *below_top.begin() == "..") continue;
    std::filesystem::path folder = root / mount_path(fields[4]).relative_path();
    cores = std::min(cores, quota_of_group(folder, version_2));
    for (const std::filesystem::path& step : below_top)
      cores = std::min(cores, quota_of_group(folder /= step, version_2));
  }
  return cores;
}

} // namespace fusefit::detail
