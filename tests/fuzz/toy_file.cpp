// Any file is refused and left as it was, or is resumed without losing a toy.
#include "fuzz.hpp"

#include <fusefit/toys/detail/toy_file.hpp>

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <optional>
#include <string>

using namespace fusefit::detail;

namespace {

/// No search would find the checksums, so every line gets its own.
std::string with_checksums(std::string_view text) {
  return join(split_at(text, '\n'), "",
              [](std::string_view line) { return concat(line, ' ', checksum(line), '\n'); });
}

void check_file(const std::filesystem::path& path, const study_identity& study, const std::string& text) {
  write_file(path, text);
  std::optional<toy_file> file;
  try {
    file.emplace(path, study);
  } catch (const fusefit::data_error&) {
    std::ifstream in{path, std::ios::binary};
    demand(std::string{std::istreambuf_iterator<char>{in}, {}} == text, "a refused file is left as it was");
    return;
  }
  const fusefit::toy_record next{.number = 7, .events = 3, .values = {1.5}, .errors = {0.25}};
  const std::string expected = join(file->saved(), "", toy_line) + toy_line(next);
  file->add(next);
  demand(join(toy_file{path, study}.saved(), "", toy_line) == expected, "every toy is there after resuming");
}

} // namespace

/// The first byte chooses a format, how much of a right header goes before the rest, and whether checksums are
/// added.
void try_input(std::string_view input) {
  if (input.empty()) return;
  const unsigned choice = static_cast<unsigned char>(input.front());
  rounded_numbers numbers;
  numbers.add({0.5, infinity, not_a_number});
  const study_identity study{.seed = 1,
                             .parameters = 1,
                             .names = R"("mean")",
                             .digest = "1f",
                             .models = R"("a" "b")",
                             .lines = {numbers.line("numbers"), numbers.line("probe")}};
  const auto path = std::filesystem::temp_directory_path() / concat("fusefit-fuzz-", getpid());
  input.remove_prefix(1);
  check_file(path, study,
             header_of(study, 1 + static_cast<int>(choice / 86)).substr(0, choice % 86 * 3 / 2) +
                 (choice % 2 == 0 ? std::string{input} : with_checksums(input)));
  std::filesystem::remove(path);
}
