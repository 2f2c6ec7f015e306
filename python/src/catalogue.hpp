// How a C++ type appears in Python: as a box, a record, a set of options, or a choice of words.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace fusefit::python {

template <class T>
struct box_of;
template <class T>
struct fields_of;
template <class T>
struct words_of;

/// Python holds it whole, and never changes it.
template <class T>
concept boxed = requires { box_of<T>::python_name; };
template <class T>
concept has_fields = requires { fields_of<T>::python_name; };
/// Its fields are keyword arguments.
template <class T>
concept option_set = has_fields<T> && fields_of<T>::python_name.empty();
/// It is copied field by field.
template <class T>
concept record = has_fields<T> && !option_set<T>;
/// Its enumerators are strings.
template <class T>
concept choice = requires { words_of<T>::values; };

/// The names in "a, b, c".
std::vector<std::string> listed(std::string_view names);

} // namespace fusefit::python

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define FUSEFIT_BOX(type, class_name)                                                                              \
  template <>                                                                                                      \
  struct box_of<type> {                                                                                            \
    static constexpr const char* python_name = class_name;                                                         \
  }

/// A tuple gives the fields in the order in which they are listed.
#define FUSEFIT_RECORD(type, class_name, ...)                                                                      \
  template <>                                                                                                      \
  struct fields_of<type> : type {                                                                                  \
    static constexpr std::string_view python_name = class_name;                                                    \
    static constexpr std::string_view field_names = #__VA_ARGS__;                                                  \
    auto tied() { return std::tie(__VA_ARGS__); }                                                                  \
  }

#define FUSEFIT_OPTIONS(type, ...) FUSEFIT_RECORD(type, "", __VA_ARGS__)

#define FUSEFIT_CHOICE(type, ...)                                                                                  \
  template <>                                                                                                      \
  struct words_of<type> {                                                                                          \
    using enum type;                                                                                               \
    static constexpr std::array values{__VA_ARGS__};                                                               \
    static constexpr std::string_view words = #__VA_ARGS__;                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
