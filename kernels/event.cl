// What a model's generated formulas read and write.

typedef struct {
  global const double* coefficients;
  global const double* tables;
  global const double* event; // in column 0
  ulong stride;               // from one column to the next
  global const int* row_of;   // for each derivative, its row of the tile, or -1 if no free parameter needs it
  local double* tile;         // this work item's place in row 0
  uint row_length;
  mask counts; // false past the last event, and for a weight of 0
  real factor; // the logarithm of the density is log(factor) + rest
  real rest;
} event;

#define COEFFICIENT(k) ((real)(e->coefficients[k]))
#define COLUMN(c) load_real(e->event + (c) * e->stride)
#define TABLE(first) (e->tables + (first))
#define SET_ROW(row, value) store_real(e->counts ? (value) : ZERO, e->tile + (row) * e->row_length)
#define DERIVATIVE(n, value)                                                                                       \
  if (e->row_of[n] >= 0) SET_ROW(e->row_of[n], value)
