// Compensated sums, joined in a fixed order: no atomics, so a call always gives the same bits.

// A sum is (high, low). Knuth's 2Sum keeps the rounding error in `low`.
#define ADD_EXACTLY(type, high, low, term)                                                                         \
  do {                                                                                                             \
    const type term_ = (term);                                                                                     \
    const type sum_ = high + term_;                                                                                \
    const type absorbed_ = sum_ - high;                                                                            \
    low += (high - (sum_ - absorbed_)) + (term_ - absorbed_);                                                      \
    high = sum_;                                                                                                   \
  } while (0)

INLINE double2 joined(double2 a, double2 b) {
  ADD_EXACTLY(double, a.x, a.y, b.x);
  return (double2)(a.x, a.y + b.y);
}

// The sum over a work group, whose size is a power of two. It is returned to item 0.
INLINE double2 group_sum(double2 own, local double2* tree) {
  const uint item = get_local_id(0);
  tree[item] = own;
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < reach) tree[item] = joined(tree[item], tree[item + reach]);
  }
  return tree[item];
}
