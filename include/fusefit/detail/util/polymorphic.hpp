#pragma once

namespace fusefit::detail {

/// The base of an abstract interface: owned through a pointer, and never copied or moved.
class polymorphic {
public:
  polymorphic() = default;
  polymorphic(const polymorphic&) = delete;
  polymorphic(polymorphic&&) = delete;
  polymorphic& operator=(const polymorphic&) = delete;
  polymorphic& operator=(polymorphic&&) = delete;
  virtual ~polymorphic() = default;
};

} // namespace fusefit::detail
