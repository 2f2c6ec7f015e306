// Reads the fields of an RNTuple. ROOT's interpreter compiles the code that needs the RNTuple library, when the
// first one is met. A program therefore need not link that library, and still builds with a ROOT that has none.
#pragma once

#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <TInterpreter.h>
#include <TKey.h>
#include <TSystem.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fusefit::detail {

/// Fills `values` from entry `first` on, and shortens them at the last entry. Returns what went wrong, if anything.
/// A field of strings goes into `labels` instead, unless that is null.
using field_reader = std::string(TKey& key, const std::string& name, std::size_t first, std::vector<double>& values,
                                 std::vector<std::string>* labels);

inline constexpr const char* field_reader_source = R"cpp(
#ifndef FUSEFIT_FIELD_READER
#define FUSEFIT_FIELD_READER
#include <ROOT/RNTuple.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <TKey.h>

namespace fusefit_interpreted {

template <class T>
double as(const void* value) { return static_cast<double>(*static_cast<const T*>(value)); }

const std::map<std::string, double (*)(const void*)> numbers{
    {"double", as<double>}, {"float", as<float>}, {"bool", as<bool>}, {"char", as<char>},
    {"std::int8_t", as<std::int8_t>}, {"std::uint8_t", as<std::uint8_t>},
    {"std::int16_t", as<std::int16_t>}, {"std::uint16_t", as<std::uint16_t>},
    {"std::int32_t", as<std::int32_t>}, {"std::uint32_t", as<std::uint32_t>},
    {"std::int64_t", as<std::int64_t>}, {"std::uint64_t", as<std::uint64_t>},
    {"ROOT::RNTupleCardinality<std::uint32_t>", as<std::uint32_t>},
    {"ROOT::RNTupleCardinality<std::uint64_t>", as<std::uint64_t>}};

std::string read_field(TKey& key, const std::string& name, std::size_t first, std::vector<double>& values,
                       std::vector<std::string>* labels) try {
  const std::unique_ptr<ROOT::RNTuple> anchor{key.ReadObject<ROOT::RNTuple>()};
  if (!anchor) return "it cannot be read";
  const auto reader = ROOT::RNTupleReader::Open(*anchor);
  const ROOT::RNTupleDescriptor& layout = reader->GetDescriptor();
  const auto id = layout.FindFieldId(name);
  if (id == ROOT::kInvalidDescriptorId) return "there is no field '" + name + "'";

  const ROOT::RFieldDescriptor* field = &layout.GetFieldDescriptor(id);
  const auto number = numbers.find(field->GetTypeName());
  const bool is_text = labels != nullptr && field->GetTypeName() == "std::string";
  bool single = is_text || number != numbers.end();
  while (single && field->GetParentId() != layout.GetFieldZeroId()) {
    field = &layout.GetFieldDescriptor(field->GetParentId());
    single = field->GetStructure() == ROOT::ENTupleStructure::kRecord;
  }
  if (!single) return "field '" + name + "' (" + field->GetTypeName() + ") does not hold one number in each entry";

  auto view = reader->GetView<void>(id);
  const void* const loaded = view.GetValue().GetPtr<void>().get();
  values.resize(std::min<std::size_t>(values.size(), reader->GetNEntries() - first));
  for (double& value : values) {
    view(first++);
    if (is_text)
      labels->push_back(*static_cast<const std::string*>(loaded));
    else
      value = number->second(loaded);
  }
  return {};
} catch (const std::exception& fault) {
  return "field '" + name + "' cannot be read: " + fault.what();
}

} // namespace fusefit_interpreted
#endif
)cpp";

inline bool is_ntuple(const TKey& key) { return std::string_view{key.GetClassName()}.ends_with("::RNTuple"); }

/// Null where this ROOT has no reader.
inline field_reader* ntuple_field_reader() {
  static field_reader* const reader = [] {
    field_reader* made = nullptr;
    if (gSystem->Load("libROOTNTuple") >= 0 && gInterpreter->Declare(field_reader_source))
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the interpreter gives an address as a number
      made = reinterpret_cast<field_reader*>(gInterpreter->Calc("(long)&fusefit_interpreted::read_field"));
    return made;
  }();
  return reader;
}

} // namespace fusefit::detail
