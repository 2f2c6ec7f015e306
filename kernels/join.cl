// Adds up the partial sums of all groups, within the launch that made them.
//
// The groups form families. Whichever member of a family ends last adds up the family's sums, in the order of the
// members, and then stands for the family among others. No group waits for another, and the order in which they
// end changes no bit.

#define FAMILY 16

typedef struct {
  uint totals;
  __global double* partials; // two doubles for each total of each group
  __global uint* arrivals;   // a counter for each group; all are 0 between launches
} exchange;

INLINE __global double* partial(exchange all, uint group, uint total) {
  return all.partials + 2 * ((ulong)group * all.totals + total);
}

INLINE void publish_sum(exchange all, uint group, uint total, compensated sum) {
  publish(partial(all, group, total), sum.high);
  publish(partial(all, group, total) + 1, sum.low);
}

INLINE compensated with_partial(compensated sum, exchange all, uint group, uint total) {
  return joined(sum, fetch(partial(all, group, total)), fetch(partial(all, group, total) + 1));
}

// Counts this group as having published its sums. True for the last of the `members`.
INLINE bool arrives_last(__global uint* counter, uint members, __local double* answer) {
  fence_device();
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    *answer = members == 1 || atomic_inc(counter) + 1 == members;
    if (members > 1 && *answer != 0) atomic_xchg(counter, 0U);
    fence_device();
  }
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  return *answer != 0;
}

// Writes each total as two doubles, or adds to them if an earlier launch has `begun` them.
INLINE void join_groups(exchange all, __global double* totals, bool begun, __local double* memory) {
  const uint groups = get_num_groups(0);
  // A family's members are `step` groups apart. Its sums go to the first, and its counter is that of the second.
  for (uint step = 1, first = get_group_id(0);; step *= FAMILY) {
    first -= first % (step * FAMILY);
    const uint members = min((uint)FAMILY, (groups - first + step - 1) / step);
    const bool is_top = step * FAMILY >= groups;
    if (!arrives_last(all.arrivals + first + step, members, memory)) return;
    SHARED_FOR(total, 0, all.totals) {
      compensated sum = {0, 0};
      for (uint member = 0; member < members; ++member) sum = with_partial(sum, all, first + member * step, total);
      if (!is_top) {
        publish_sum(all, first, total, sum);
        continue;
      }
      if (begun) sum = joined(sum, totals[2 * total], totals[2 * total + 1]);
      totals[2 * total] = sum.high;
      totals[2 * total + 1] = sum.low;
    }
    if (is_top) return;
  }
}
