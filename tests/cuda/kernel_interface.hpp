// What a kernel that was compiled for the host exports. It includes nothing, so that kernels compile quickly.
#pragma once

namespace stand_in {

inline constexpr unsigned most_shared_bytes = 232448;

/// The thread that is running. A module exports one, as `stand_in_thread`.
struct thread_state {
  struct index {
    unsigned x;
  };
  index thread, block, threads, blocks;
  void (*wait_for_block)();
};

/// A module exports one for each kernel, as `stand_in_kernel_NAME`.
struct kernel_entry {
  void (*call)(void* const* arguments);
  unsigned parameters;
  unsigned char bytes[32]; ///< of each parameter
  bool is_pointer[32];
};

} // namespace stand_in
