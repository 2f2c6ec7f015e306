// What turns up beside the density while a distribution is built.
#pragma once

#include <fusefit/hs3/detail/document.hpp>
#include <fusefit/likelihood/likelihood.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

namespace fusefit::detail::hs3 {

class findings {
public:
  /// The factors that have no observable. Each counts once, however many products have it.
  [[nodiscard]] const std::vector<likelihood>& constraints() const { return constraints_; }

  template <std::invocable Make>
  void constrain(const entry& by, Make make) {
    if (constraining_.insert(&by).second) constraints_.push_back(make());
  }

  /// Says what was assumed of something, where the file leaves it open. Equal remarks become one note.
  void note(const std::string& subject, const std::string& remark) {
    if (!noted_.insert(subject + remark).second) return;
    subjects_[remark].push_back(subject);
  }

  [[nodiscard]] std::vector<std::string> notes() const {
    constexpr std::size_t shown = 3;
    std::vector<std::string> all;
    for (const auto& [remark, subjects] : subjects_)
      all.push_back(concat(join(std::span{subjects}.first(std::min(shown, subjects.size())), ", ", excerpt),
                           subjects.size() > shown ? concat(" and ", subjects.size() - shown, " more") : "", ": ",
                           remark));
    return all;
  }

private:
  std::unordered_set<const entry*> constraining_;
  std::vector<likelihood> constraints_;
  std::unordered_set<std::string> noted_;
  std::map<std::string, std::vector<std::string>> subjects_;
};

} // namespace fusefit::detail::hs3
