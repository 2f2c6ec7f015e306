// Opt-in: reads and writes HS3, the JSON in which ROOT exports a workspace. It needs nlohmann/json.
#pragma once

#include <fusefit/binned.hpp>
#include <fusefit/formulas.hpp>
#include <fusefit/hs3/detail/likelihood_writer.hpp>
#include <fusefit/hs3/detail/result_reader.hpp>
#include <fusefit/hs3/workspace.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit {

/// Reads a file. Throws a data_error, which gives the place in the file, for an unknown type or key, a missing
/// reference, a cycle, a repeated name, or a file that is past a limit of size or nesting.
inline workspace read_hs3(const std::filesystem::path& file, const hs3_read_options& options = {}) {
  return workspace{
      std::make_shared<const detail::hs3::source>(detail::hs3::text_of_file(file), file.string(), options)};
}

/// The same from the text of a file.
inline workspace parse_hs3(std::string_view text, const hs3_read_options& options = {}) {
  return workspace{std::make_shared<const detail::hs3::source>(text, "HS3", options)};
}

/// The text of a file that has a model as its distribution "model". Throws a usage_error, which names the cause,
/// for what cannot be saved.
inline std::string to_hs3(const any_model& model, const hs3_write_options& options = {}) {
  return detail::hs3::model_text(model, options);
}

/// The same for a likelihood, with its constraints, and with the values and the fixed parameters that it has now.
/// A lone model and its data are named "model" and "data", and several "model_1" and "data_1" on.
inline std::string to_hs3(const likelihood& like, const hs3_write_options& options = {}) {
  return detail::hs3::likelihood_writer{like, options}.text();
}

/// Saves to_hs3(model). If that fails, any old file of the name stays whole.
inline void write_hs3(const std::filesystem::path& file, const any_model& model,
                      const hs3_write_options& options = {}) {
  detail::hs3::replace_file(file, to_hs3(model, options));
}

/// Saves to_hs3(like) in the same way.
inline void write_hs3(const std::filesystem::path& file, const likelihood& like,
                      const hs3_write_options& options = {}) {
  detail::hs3::replace_file(file, to_hs3(like, options));
}

/// Saves `result.to_json()` in the same way.
inline void write_fit_result(const std::filesystem::path& file, const fit_result& result) {
  detail::hs3::replace_file(file, result.to_json());
}

/// A result from the text of fit_result::to_json. Given the `parameters` of the fitted model or likelihood, it is a
/// result for those, and serves for plots and settings(). A blinded value is NaN, since the text does not have it.
inline fit_result parse_fit_result(std::string_view text, const std::vector<parameter>& parameters = {}) {
  return detail::hs3::result_from(text, "JSON", parameters);
}

/// The same from a file.
inline fit_result read_fit_result(const std::filesystem::path& file,
                                  const std::vector<parameter>& parameters = {}) {
  return detail::hs3::result_from(detail::hs3::text_of_file(file), file.string(), parameters);
}

} // namespace fusefit
