#pragma once

#include <cstddef>

/// Not under a sanitizer, which has its own allocator, nor with another C library than GNU's.
bool allocations_are_counted();

/// How often malloc or one of its kin has been called, on any thread. Every operator new calls one, and so does
/// Eigen.
std::size_t allocations();

/// How much they have been asked for in all, whether or not it has been freed since.
std::size_t allocated_bytes();
