#pragma once

#include <fusefit/detail/util/progress_bar.hpp>
#include <fusefit/toys/detail/toy_file.hpp>
#include <fusefit/toys/detail/toy_runner.hpp>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace fusefit::detail {

/// The toys that a study has so far, with its file and its progress bar.
class toy_ledger {
public:
  toy_ledger(const toy_runner& runner, const toy_options& options, bool keeps_file)
      : toys_(options.toys), present_(options.toys),
        bar_(keeps_file ? options.progress : nullptr, options.toys, "toys") {
    if (options.checkpoint.empty() || !keeps_file) return;
    for (const auto* settings : {&options.at, &options.fit.start, &options.fit.fixed})
      for (const auto& [target, value] : *settings)
        if (target.blinded() && value != target.value())
          throw usage_error(concat("a checkpoint would show the value of the blinded parameter '", target.name(),
                                   "': leave that as it was declared"));
    for (const toy_record& saved : file_.emplace(options.checkpoint, runner.identity()).saved()) enter(saved);
  }

  void add(toy_record record) {
    if (file_) file_->add(record);
    enter(std::move(record));
  }

  [[nodiscard]] bool has(std::size_t number) const { return present_[number]; }
  [[nodiscard]] const std::vector<toy_record>& toys() const { return toys_; }

  [[nodiscard]] std::vector<std::size_t> missing() const {
    std::vector<std::size_t> numbers;
    for (std::size_t k = 0; k < toys_.size(); ++k)
      if (!has(k)) numbers.push_back(k);
    return numbers;
  }

private:
  /// A file may hold more toys than are asked for now.
  void enter(toy_record record) {
    const std::size_t number = record.number;
    if (number >= toys_.size() || has(number)) return;
    present_[number] = true;
    bar_.add(!record.valid());
    toys_[number] = std::move(record);
  }

  std::vector<toy_record> toys_;
  std::vector<bool> present_;
  progress_bar bar_;
  std::optional<toy_file> file_;
};

} // namespace fusefit::detail
