// What a process may still do after a fork, which is how `multiprocessing` starts its workers on Linux.
#pragma once

#include <fusefit/core.hpp>

#include <optional>
#include <string>
#include <vector>

namespace fusefit::python {

/// From now on, OpenMP's threads end before a fork, since the child would wait for them for ever.
void prepare_for_forks();

/// Throws in the child of a process that had chosen a device: no driver survives a fork.
void refuse_inherited_devices();

/// Without a text, the default. Like list_devices(), it throws in a child if its parent had started the drivers.
backend choose_backend(const std::optional<std::string>& text);
std::vector<device_info> list_devices();

} // namespace fusefit::python
