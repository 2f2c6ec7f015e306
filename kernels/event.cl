// What a model's generated formulas read and write.
//
// Defined before this file: the counts of COEFFICIENTS and DERIVATIVES, whether they FIT_CONSTANT_MEMORY, and
// the WEIGHT_ROWS, 0 or 2, that lie before a tile's first row.

typedef struct {
  double coefficients[COEFFICIENTS + 1]; // C has no empty arrays
  uint row_of[DERIVATIVES + 1];          // for each derivative; past all rows if no free parameter needs it
} constants;

#if FIT_CONSTANT_MEMORY
DECLARE_CONSTANTS(constants)
typedef __constant constants* constants_pointer;
#define GIVEN CONSTANTS(e.given)
#else
typedef __global const constants* constants_pointer;
#define GIVEN e.given
#endif

typedef struct {
  constants_pointer given;
  __global const double* tables;
  __global const double* place; // in column 0
  ulong stride;                 // from one column to the next
  __local double* own;          // this item's place in the first row of the tile
  uint row_length;
  uint first_row, rows; // those that the tile holds now
  int squared_weights;
  mask counts; // false past the last event, and for a weight of 0
} event;

#define COEFFICIENT(k) ((real)(GIVEN->coefficients[k]))
#define COLUMN(c) load_real(e.place + (c) * e.stride)
#define TABLE(first) (e.tables + (first))
#define SET_ROW(row, value) store_real(e.counts ? (value) : ZERO, e.own + (int)((row) * e.row_length))
#define WEIGHT_OF_SUMS 1
#define WEIGHT_OF_PRODUCTS 2
#define SET_WEIGHTS(of_sums, of_products, squares)                                                                 \
  SET_ROW(-WEIGHT_OF_SUMS, of_sums);                                                                               \
  SET_ROW(-WEIGHT_OF_PRODUCTS, e.squared_weights ? (squares) : (of_products))
#define SET_DERIVATIVE(n, value)                                                                                   \
  if (GIVEN->row_of[n] - e.first_row < e.rows) SET_ROW(GIVEN->row_of[n] - e.first_row, value)

// Thousands of branches in the kernel itself would take a compiler many minutes, so a large formula makes calls.
#if DERIVATIVES <= 500
#define FAST_PATH INLINE
#define DERIVATIVE SET_DERIVATIVE
#else
#define FAST_PATH OUT_OF_LINE
#define DERIVATIVE(n, value) set_derivative(&e, n, value)
OUT_OF_LINE void set_derivative(const event* at, uint n, real value) {
  const event e = *at;
  SET_DERIVATIVE(n, value);
}
#endif
