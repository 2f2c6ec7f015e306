// One pass over the events. Each work group takes a contiguous share, a tile at a time, with neighbouring items
// on neighbouring events, and leaves one partial sum for each total.
//
// Derivatives go through local memory: every item writes those of its events into the rows of a tile, and then
// takes a few of the totals, each the sum of a product of rows. So no item holds more than one accumulator.
//
// Defined before this file: fast() and careful(), DERIVATIVES, and WEIGHT_COLUMN if there are weights.

constant double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE double lane_sum(real x) {
  double lanes[WIDTH];
  store_real(x, lanes);
  double sum = 0;
  for (int lane = 0; lane < WIDTH; ++lane) sum += lanes[lane];
  return sum;
}

// `products` has three rows for each total but the first: a power of the weight, and two more.
INLINE void add_tile(local const double* tile, uint row_length, global const int* products, uint totals,
                     global double2* partials) {
  for (uint total = 1 + get_local_id(0); total < totals; total += get_local_size(0)) {
    const int3 rows = vload3(total - 1, products) * (int)row_length;
    real sum = ZERO;
    for (uint at = 0; at < get_local_size(0) * WIDTH; at += WIDTH) {
#ifdef WEIGHT_COLUMN
      sum += load_real(tile + rows.x + at) * load_real(tile + rows.y + at) * load_real(tile + rows.z + at);
#else
      sum += load_real(tile + rows.y + at) * load_real(tile + rows.z + at);
#endif
    }
    partials[total] = joined(partials[total], (double2)(lane_sum(sum), 0.0));
  }
}

kernel void sweep(global const double* restrict numbers, ulong first_coefficient,
                  global const double* restrict tables, global const double* restrict columns, ulong stride,
                  ulong begin, ulong end, ulong share, global const int* restrict row_of,
                  global const int* restrict products, uint totals, global double2* restrict all_partials,
                  local double2* tree, local double* tile) {
  const uint item = get_local_id(0);
  const uint tile_events = get_local_size(0) * WIDTH;
  global double2* const partials = all_partials + get_group_id(0) * totals;
  for (uint total = 1 + item; total < totals; total += get_local_size(0)) partials[total] = (double2)(0.0);

  // A row is longer than its events by one place, so that rows start in different banks.
  event here = {numbers + first_coefficient, tables, columns, stride, row_of, tile + item * WIDTH,
                tile_events + WIDTH};
  event* const e = &here;
  real high = ZERO, low = ZERO, mantissa = ONE;
  mask exponent = 0;

  // Number 0 is set once a minimiser on the device has ended, and turns the passes still queued into nothing.
  begin += get_group_id(0) * share;
  end = numbers[0] == 0 ? min(end, begin + share) : begin;
  for (ulong first = begin; first < end; first += tile_events) {
    const ulong own = first + item * WIDTH;
    e->event = columns + min(own, end - 1);
    e->counts = load_real(lane_numbers) < (real)((double)((long)end - (long)own));
#ifdef WEIGHT_COLUMN
    const real weight = COLUMN(WEIGHT_COLUMN);
    e->counts &= weight != ZERO;
#endif
    if (any_lane(fast(e) & e->counts)) careful(e);

    ADD_EXACTLY(real, high, low, e->counts ? e->rest : ZERO);
    const mask bits = bits_of(mantissa * (e->counts ? e->factor : ONE));
    exponent += (bits >> 52) - 1023;
    mantissa = from_bits((bits & 0x000FFFFFFFFFFFFFL) | 0x3FF0000000000000L);

#if DERIVATIVES
    SET_ROW(0, ONE);
#ifdef WEIGHT_COLUMN
    SET_ROW(1, weight);
    SET_ROW(2, weight * weight);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    add_tile(tile, e->row_length, products, totals, partials);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
  }

  ADD_EXACTLY(real, high, low, log(mantissa) + to_real(exponent) * M_LN2);
  double lanes[WIDTH];
  store_real(high, lanes);
  double2 sum = (double2)(0.0, lane_sum(low));
  for (int lane = 0; lane < WIDTH; ++lane) sum = joined(sum, (double2)(lanes[lane], 0.0));
  sum = group_sum(sum, tree);
  if (item == 0) partials[0] = sum;
}
