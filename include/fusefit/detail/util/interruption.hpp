// Lets a host program, such as Python, end long work early.
#pragma once

namespace fusefit::detail {

/// Set by the host for its own thread. It throws to end the work.
inline thread_local void (*interruption_check)() = nullptr;

/// Long loops call this where an exception leaves nothing half done.
inline void allow_interruption() {
  if (interruption_check != nullptr) interruption_check();
}

} // namespace fusefit::detail
