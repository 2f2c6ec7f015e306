// One pass over the events. Each group takes a contiguous share, a tile at a time, with neighbouring items on
// neighbouring events.
//
// Defined before this file: fast() and careful(), and WEIGHT_COLUMN if there are weights.

// One item's sum of ln f. Factors are multiplied, so that one logarithm serves them all.
typedef struct {
  real high, low, mantissa;
  mask exponent;
} running_value;

INLINE void add_density(running_value* sum, density f, mask counts) {
  ADD_EXACTLY(real, sum->high, sum->low, counts ? f.rest : ZERO);
  const mask bits = bits_of(sum->mantissa * (counts ? f.factor : ONE));
  sum->exponent += (bits >> 52) - 1023;
  sum->mantissa = from_bits((bits & 0x000FFFFFFFFFFFFFL) | 0x3FF0000000000000L);
}

INLINE compensated total_of(running_value sum) {
  ADD_EXACTLY(real, sum.high, sum.low, log(sum.mantissa) + to_real(sum.exponent) * LN_2);
  double lanes[WIDTH];
  store_real(sum.high, lanes);
  compensated total = {0, lane_sum(sum.low)};
  for (int lane = 0; lane < WIDTH; ++lane) total = joined(total, lanes[lane], 0);
  return total;
}

// Adds the tile's rows and blocks to its sums, and returns the value.
INLINE running_value add_events(event e, tile t, uint events) {
  __global const double* const first_event = e.place;
  running_value value = {ZERO, ZERO, ONE, 0};
  for (uint first = 0; first < events; first += get_local_size(0) * WIDTH) {
    const uint own = first + get_local_id(0) * WIDTH;
    e.place = first_event + min(own, events - 1);
    e.counts = lanes_below((int)events - (int)own);
#ifdef WEIGHT_COLUMN
    e.counts &= COLUMN(WEIGHT_COLUMN) != ZERO;
#endif
    density f = fast(e);
    if (any_lane(f.fails & e.counts)) f = careful(e);
    add_density(&value, f, e.counts);

#if DERIVATIVES
    barrier(CLK_LOCAL_MEM_FENCE);
    add_rows(t, e.first_row, min(e.rows, t.moments - e.first_row));
    if (e.first_row == 0) add_blocks(t);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }
  return value;
}

// It writes the totals among the `numbers`. The first of those is set once a minimiser on the device has ended,
// and turns the passes still queued into nothing.
kernel void sweep(constants_pointer given, __global const double* restrict tables,
                  __global const double* restrict columns, ulong stride, ulong begin, ulong end, uint share,
                  uint moments, uint scores, uint rows, uint strips, int squared_weights, __global double* partials,
                  __global uint* arrivals, __global double* numbers, ulong first_total, int begun,
                  __local double* memory) {
  if (numbers[0] != 0) return;
  memory = LOCAL_MEMORY(memory);
  const uint group = get_group_id(0);
  const exchange all = {1 + moments + triangle_index(scores, 0), partials, arrivals};

  // A row is longer than its events by one place, so that rows start in different banks.
  const uint row_length = (get_local_size(0) + 1) * WIDTH;
  tile t = {memory + WEIGHT_ROWS * row_length, row_length, moments, scores, strips, 0};
#if DERIVATIVES
  t.sums = partial(all, get_num_groups(0), 0) + (ulong)group * strips * sums_in_strip(t);
  SHARED_FOR(place, 0, strips * sums_in_strip(t)) t.sums[place] = 0;
  barrier(CLK_GLOBAL_MEM_FENCE);
#endif

  begin += (ulong)group * share;
  event e = {given, tables, columns + begin, stride, t.rows + get_local_id(0) * WIDTH, row_length,
             0,     rows,   squared_weights, 0};
  running_value value;
  do { // more than once only where the tile cannot hold all rows
    value = add_events(e, t, (uint)min(end - begin, (ulong)share));
    e.first_row += rows;
  } while (DERIVATIVES && e.first_row < moments);

#if DERIVATIVES
  barrier(CLK_GLOBAL_MEM_FENCE);
  publish_tile(t, all);
#endif
  const compensated sum = group_sum(total_of(value), memory);
  if (get_local_id(0) == 0) publish_sum(all, group, 0, sum);
  join_groups(all, numbers + first_total, begun, memory);
}
