// Runs the part of a likelihood that has no events, for a minimiser that stays on the device. The steps are data,
// so one kernel serves every model and every choice of free parameters. It runs as one work group.
//
// Defined before this file: apply(), and whether the group is ONE_ITEM.

#if ONE_ITEM
#define SYNC()
#else
#define SYNC() barrier(CLK_GLOBAL_MEM_FENCE)
#endif

// `code` holds the counts of inputs, levels and outputs, and then
//   for each input:  its place among the values, and two places among the numbers, which are added;
//   for each output: its place among the values;
//   for each level:  the end of its steps, none of which needs another's result;
//   for each step:   the operation, the places of its result and its three operands, and the place and size of
//                    any table that it reads.
kernel void run_tape(__global double* numbers, __global const uint* code, __global double* values,
                     ulong first_output) {
  if (numbers[0] != 0) return;
  __global const uint* const inputs = code + 3;
  __global const uint* const outputs = inputs + 3 * code[0];
  __global const uint* const level_ends = outputs + code[2];
  __global const uint* const steps = level_ends + code[1];

  SHARED_FOR(i, 0, code[0]) values[inputs[3 * i]] = numbers[inputs[3 * i + 1]] + numbers[inputs[3 * i + 2]];
  SYNC();
  for (uint level = 0, begin = 0; level < code[1]; begin = level_ends[level++]) {
    SHARED_FOR(i, begin, level_ends[level]) {
      __global const uint* const step = steps + 7 * i;
      values[step[1]] =
          apply(step[0], values[step[2]], values[step[3]], values[step[4]], values + step[5], (int)step[6]);
    }
    SYNC();
  }
  SHARED_FOR(i, 0, code[2]) numbers[first_output + i] = values[outputs[i]];
}
