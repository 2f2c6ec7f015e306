// Sums of derivatives. Each item writes those of its events into the rows of a tile in local memory. Then the items
// share out the sums along each row, and along each product of two rows that are scores.
//
// An item takes the products of BLOCK rows with BLOCK others at once, in registers, so each number that it reads
// serves BLOCK products. Block i has the rows i, i + side, i + 2 side and so on, which puts the reads of
// neighbouring items into different banks. Where there are more items than blocks, each takes only a strip of the
// events.

#define BLOCK (WIDTH == 1 ? 4 : 2) // a CPU has fewer registers than a GPU

#if WEIGHT_ROWS
#define WEIGHTED(row, value) (load_real(t.rows - (row) * t.row_length + at) * (value))
#else
#define WEIGHTED(row, value) (value)
#endif

typedef struct {
  __local double* rows;
  uint row_length;
  uint moments; // all the rows
  uint scores;  // the first rows, whose products are wanted
  uint strips;
  __global double* sums; // over the group's tiles so far: for each strip, of each row and each entry of each block
} tile;

INLINE uint side_of(tile t) { return (t.scores + BLOCK - 1) / BLOCK; }
INLINE uint blocks_of(tile t) { return side_of(t) * (side_of(t) + 1) / 2; }
INLINE uint sums_in_strip(tile t) { return t.moments + BLOCK * BLOCK * blocks_of(t); }
INLINE uint place_of_entry(tile t, uint block, uint k, uint l) {
  return t.moments + (k * BLOCK + l) * blocks_of(t) + block;
}

// The row in the lower triangle of a block with this number. It leaves the column in its place.
INLINE uint row_in_triangle(uint* number) {
  uint row = 0;
  while (*number > row) *number -= ++row;
  return row;
}

#define STRIP_START(strip) ((strip) * get_local_size(0) / t.strips * WIDTH)
#define FOR_STRIP(at, strip) for (uint at = STRIP_START(strip), end = STRIP_START(strip + 1); at < end; at += WIDTH)
#define FOR_BLOCK(k) _Pragma("unroll") for (uint k = 0; k < BLOCK; ++k)

INLINE void add_rows(tile t, uint first_row, uint rows) {
  SHARED_FOR(task, 0, rows * t.strips) {
    const uint row = task % rows, strip = task / rows;
    real sum = ZERO;
    FOR_STRIP(at, strip) sum += WEIGHTED(WEIGHT_OF_SUMS, load_real(t.rows + row * t.row_length + at));
    t.sums[strip * sums_in_strip(t) + first_row + row] += lane_sum(sum);
  }
}

INLINE void add_blocks(tile t) {
  const uint side = side_of(t), blocks = blocks_of(t);
  SHARED_FOR(task, 0, blocks * t.strips) {
    const uint block = task % blocks, strip = task / blocks;
    uint j = block;
    const uint i = row_in_triangle(&j);
    real sums[BLOCK][BLOCK];
    FOR_BLOCK(k) FOR_BLOCK(l) sums[k][l] = ZERO;
    FOR_STRIP(at, strip) {
      real right[BLOCK];
      FOR_BLOCK(l) right[l] = load_real(t.rows + (j + l * side) * t.row_length + at);
      FOR_BLOCK(k) {
        const real left = WEIGHTED(WEIGHT_OF_PRODUCTS, load_real(t.rows + (i + k * side) * t.row_length + at));
        FOR_BLOCK(l) sums[k][l] += left * right[l];
      }
    }
    __global double* const so_far = t.sums + strip * sums_in_strip(t);
    double added[BLOCK][BLOCK]; // all reads come before any write, so that none waits for another
    FOR_BLOCK(k) FOR_BLOCK(l) added[k][l] = so_far[place_of_entry(t, block, k, l)] + lane_sum(sums[k][l]);
    FOR_BLOCK(k) FOR_BLOCK(l) so_far[place_of_entry(t, block, k, l)] = added[k][l];
  }
}

// Total 0 is the value. Then come the rows, and the lower triangle of the products.
INLINE void publish_tile(tile t, exchange all) {
  const uint side = side_of(t), blocks = blocks_of(t);
  SHARED_FOR(place, 0, sums_in_strip(t)) {
    uint total = 1 + place;
    if (place >= t.moments) {
      const uint entry = (place - t.moments) / blocks;
      uint j = (place - t.moments) % blocks;
      const uint i = row_in_triangle(&j);
      const uint a = i + entry / BLOCK * side, b = j + entry % BLOCK * side;
      if (max(a, b) >= t.scores || (i == j && a < b)) continue; // padding, or the mirror image of another entry
      total = 1 + t.moments + triangle_index(a, b);
    }
    compensated sum = {0, 0};
    for (uint strip = 0; strip < t.strips; ++strip) sum = joined(sum, t.sums[strip * sums_in_strip(t) + place], 0);
    publish_sum(all, get_group_id(0), total, sum);
  }
}
