// What scripts/reference checks itself on. It must report every name that starts with "bare", and no other.
#pragma once

#define bare_macro

#ifdef FUSEFIT_bare_setting
#endif

#ifdef FUSEFIT_WITH_OPENCL
void bare_with_opencl();
#endif

// A plain comment is not for the reference.
void bare_global();

namespace fusefit::sample {

void bare_function();
inline constexpr int bare_constant = 0;
using bare_alias = int;
class bare_class {};
enum class bare_enum {};

template <class T>
concept bare_concept = true;

template <bare_concept T>
  requires(sizeof(T) > 1)
void bare_template(T value);

/// Commented.
void bare_overload(int);
void bare_overload(double);

/// Commented.
enum class choice {
  first, ///< commented
  bare_enumerator,
};

/// Commented.
class holder {
public:
  struct bare_nested {};
  using bare_member_alias = int;
  int bare_field = 0;
  void bare_member();
  friend void bare_friend(holder) {}

  holder(const holder&) = delete;
  /// @private
  void for_the_library();

protected:
  void bare_protected();

private:
  friend bare_class;
  struct inner {
    int field = 0;
  };
  int hidden_ = 0;
};

} // namespace fusefit::sample

namespace fusefit::detail {
struct internal {};
void helper();
} // namespace fusefit::detail
