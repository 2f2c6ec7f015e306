#pragma once

#include <cstddef>

/// How often operator new has been called, on any thread. Under a sanitizer, which has its own, always 0.
std::size_t allocations();
