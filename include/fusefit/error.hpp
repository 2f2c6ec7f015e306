#pragma once

#include <stdexcept>

namespace fusefit {

/// The base of everything that the library throws.
class error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A parameter, observable or model that makes no sense as declared.
class model_error : public error {
public:
  using error::error;
};

/// Events or a file that cannot be used.
class data_error : public error {
public:
  using error::error;
};

/// A backend that does not exist, or a device that failed.
class backend_error : public error {
public:
  using error::error;
};

/// A call whose arguments do not fit the object they are given to.
class usage_error : public error {
public:
  using error::error;
};

} // namespace fusefit
