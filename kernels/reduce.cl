// Compensated sums, joined in a fixed order, so that a call always gives the same bits.

#define SHARED_FOR(i, begin, end) for (uint i = (begin) + get_local_id(0); i < (end); i += get_local_size(0))

typedef struct {
  double high, low;
} compensated;

// Knuth's 2Sum keeps the rounding error in `low`.
#define ADD_EXACTLY(type, high, low, term)                                                                         \
  do {                                                                                                             \
    const type term_ = (term);                                                                                     \
    const type sum_ = high + term_;                                                                                \
    const type absorbed_ = sum_ - high;                                                                            \
    low += (high - (sum_ - absorbed_)) + (term_ - absorbed_);                                                      \
    high = sum_;                                                                                                   \
  } while (0)

INLINE compensated joined(compensated sum, double high, double low) {
  ADD_EXACTLY(double, sum.high, sum.low, high);
  sum.low += low;
  return sum;
}

// The sum over a group, whose size is a power of two. It is returned to item 0.
INLINE compensated group_sum(compensated own, __local double* memory) {
  __local compensated* const tree = (__local compensated*)memory;
  const uint item = get_local_id(0);
  tree[item] = own;
  for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < reach) tree[item] = joined(tree[item], tree[item + reach].high, tree[item + reach].low);
  }
  return tree[item];
}
