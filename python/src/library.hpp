// What the compiled library offers the modules, besides its public names.
#pragma once

namespace fusefit::python {

using check_function = void (*)();

/// Sets what long work on this thread calls now and then, and returns what was set before. The library has its own
/// copy of that variable.
check_function exchange_interruption_check(check_function check);

} // namespace fusefit::python
