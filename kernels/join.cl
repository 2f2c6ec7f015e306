// Adds up the work groups' partial sums. Each group of this kernel takes one total, and writes it as two doubles.

kernel void join(global const double2* partials, uint groups, global double* totals, ulong first, int continues,
                 local double2* tree) {
  const size_t total = get_group_id(0);
  double2 sum = (double2)(0.0);
  for (uint group = get_local_id(0); group < groups; group += get_local_size(0))
    sum = joined(sum, partials[group * get_num_groups(0) + total]);
  sum = group_sum(sum, tree);
  if (get_local_id(0) == 0)
    vstore2(continues ? joined(vload2(total, totals + first), sum) : sum, total, totals + first);
}
