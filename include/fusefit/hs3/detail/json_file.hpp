// From a file to JSON within some limits, and from text to a file that is either whole or as it was.
#pragma once

#include <fusefit/hs3/detail/json_node.hpp>

#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace fusefit::detail::hs3 {

inline constexpr std::size_t most_bytes = std::size_t{1} << 29U;
inline constexpr std::size_t most_values = 50'000'000;
inline constexpr std::size_t deepest_json = 32;

/// Goes through a text before it becomes a tree, which would take much memory and keep one of two equal keys.
class outline_check {
public:
  explicit outline_check(std::string file) : file_(std::move(file)) {}

  // What nlohmann::json::sax_parse calls.
  bool null() { return count(); }
  bool boolean(bool /*value*/) { return count(); }
  bool number_integer(json::number_integer_t /*value*/) { return count(); }
  bool number_unsigned(json::number_unsigned_t /*value*/) { return count(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return count(); }
  bool string(const std::string& /*value*/) { return count(); }
  bool binary(const json::binary_t& /*value*/) { return count(); }
  bool start_object(std::size_t /*size*/) { return enter(); }
  bool start_array(std::size_t /*size*/) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }

  bool key(const std::string& name) {
    open_.back().key = name;
    if (!open_.back().keys.insert(name).second) fail("the key is repeated");
    return true;
  }

  bool parse_error(std::size_t /*byte*/, const std::string& /*token*/, const json::exception& fault) {
    const std::string_view why = fault.what();
    const std::string_view without_code = why.substr(why.find(']') + 2);
    fail("this is not JSON in UTF-8: ", without_code.substr(0, 300));
  }

private:
  struct level {
    std::size_t values = 0;
    std::string key{};
    std::set<std::string> keys{};
  };

  template <printable... Parts>
  [[noreturn]] void fail(const Parts&... why) const {
    std::string place = file_ + '#';
    for (const level& each : open_)
      if (each.values > 0 || !each.keys.empty())
        place += each.keys.empty() ? concat('/', each.values - 1) : concat('/', excerpt(each.key));
    throw located_error(concat(place, ": ", why...));
  }

  bool count() {
    if (!open_.empty()) ++open_.back().values;
    if (++values_ > most_values) fail("the file has more than the limit of ", most_values, " values");
    return true;
  }

  bool enter() {
    count();
    if (open_.size() == deepest_json) fail("it nests deeper than the limit of ", deepest_json);
    open_.emplace_back();
    return true;
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  std::string file_;
  std::vector<level> open_;
  std::size_t values_ = 0;
};

inline void check_bytes(std::size_t bytes, const std::string& file) {
  if (bytes > most_bytes)
    throw data_error(concat(file, ": it is larger than the limit of ", most_bytes >> 20U, " MiB"));
}

inline void check_outline(std::string_view text, const std::string& file) {
  check_bytes(text.size(), file);
  outline_check check{file};
  json::sax_parse(text, &check);
}

inline json parse_json(std::string_view text, const std::string& file) {
  check_outline(text, file);
  return json::parse(text);
}

inline std::string text_of_file(const std::filesystem::path& file) {
  std::error_code unknown;
  if (const auto bytes = std::filesystem::file_size(file, unknown); !unknown) check_bytes(bytes, file.string());
  std::ifstream in{file, std::ios::binary};
  if (!in) throw data_error(file.string() + ": the file cannot be opened");
  std::string text;
  for (std::array<char, 1U << 14U> piece{}; in; check_bytes(text.size(), file.string()))
    text.append(piece.data(), static_cast<std::size_t>(in.read(piece.data(), piece.size()).gcount()));
  if (in.bad()) throw data_error(file.string() + ": the file cannot be read");
  return text;
}

/// Writes a new file beside the old one, and then renames it.
inline void replace_file(const std::filesystem::path& file, std::string_view text) {
  namespace fs = std::filesystem;
  fs::path draft;
  const auto refuse = [&](const std::string& why) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw data_error(concat(file.string(), ": the file cannot be written: ", why));
  };
  try {
    const fs::path target = fs::weakly_canonical(fs::absolute(file)); // so that a link stays one
    const fs::file_status old = fs::status(target);
    if (fs::exists(old) && !fs::is_regular_file(old)) refuse("it is a folder or a device");
    draft = target.parent_path() / concat(".fusefit-", std::random_device{}(), ".tmp");
    std::ofstream out{draft, std::ios::binary};
    if (out && fs::exists(old)) fs::permissions(draft, old.permissions());
    if (!out) refuse("its folder is missing, or takes no new file");
    out << text;
    out.close();
    if (!out) refuse("the disk or a quota may be full");
    fs::rename(draft, target);
  } catch (const fs::filesystem_error& fault) {
    refuse(fault.code().message());
  }
}

} // namespace fusefit::detail::hs3
