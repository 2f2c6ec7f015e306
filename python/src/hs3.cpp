// HS3 files, and fit results as JSON.
#include "functions.hpp"

#include <fusefit/hs3.hpp>

namespace fusefit::python {

FUSEFIT_BOX(workspace, "Workspace");
FUSEFIT_RECORD(hs3_channel, "Hs3Channel", name, model, over, events, bins);
FUSEFIT_RECORD(hs3_scale, "Hs3Scale", resolution, mean, sigma);
FUSEFIT_OPTIONS(hs3_read_options, analysis, point, domain, observables, products, scales, runs_on);
FUSEFIT_OPTIONS(hs3_choice, likelihood, model, data);
FUSEFIT_OPTIONS(hs3_write_options, at, with_data);
FUSEFIT_CHOICE(hs3_products, one_by_one, together);

namespace {

using path = const std::filesystem::path&;

/// With all the parameters that it declares, which a pickle must know.
std::pair<workspace, std::vector<parameter>> opened(const nb::bytes& text, const std::string& name,
                                                    const hs3_read_options& options) {
  const auto from =
      std::make_shared<const detail::hs3::source>(std::string_view{text.c_str(), text.size()}, name, options);
  std::vector<parameter> declared;
  for (const auto& [unused, known] : from->known.all())
    if (known.made && known.made->root().parameter) declared.push_back(detail::as_parameter(*known.made));
  return {workspace{from}, declared};
}

template <std::movable Saved>
std::string text_of_saved(const Saved& saved, const hs3_write_options& options) {
  return to_hs3(saved, options);
}

} // namespace

void add_hs3(function_table& table) {
  table.quick("read_hs3#bytes", [](path file) {
    const std::string text = detail::hs3::text_of_file(file);
    return nb::bytes{text.data(), text.size()};
  });
  table.slow("parse_hs3", opened);
  table.slow("Workspace.likelihood", &workspace::likelihood);
  table.slow("Workspace.channels", &workspace::channels);
  table.slow("Workspace.model", &workspace::model);
  table.slow("Workspace.density", &workspace::density);
  table.slow("Workspace.constraints", &workspace::constraints);
  table.slow("Workspace.measurements", &workspace::measurements);
  table.slow("Workspace.notes", &workspace::notes);
  table.slow("Workspace.data", &workspace::data);
  table.slow("Workspace.bins", &workspace::bins);
  table.slow("Workspace.parameter", &workspace::parameter);
  table.slow("Workspace.observable", &workspace::observable);
  table.slow("Workspace.category", &workspace::category);
  table.slow("Workspace.function", &workspace::function);
  table.slow("to_hs3#Model", text_of_saved<any_model>);
  table.slow("to_hs3#Likelihood", text_of_saved<likelihood>);
  table.slow("write_hs3", [](path file, const std::string& text) { detail::hs3::replace_file(file, text); });
  table.slow("write_fit_result", write_fit_result);
  table.slow("parse_fit_result", parse_fit_result);
  table.slow("read_fit_result", read_fit_result);
}

} // namespace fusefit::python
