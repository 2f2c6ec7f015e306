// All of fusefit but the opt-in headers, which need other libraries: fermi.hpp, fits.hpp, hs3.hpp, minuit2.hpp,
// mpi.hpp and root.hpp.
#pragma once

#include <fusefit/amplitude.hpp>
#include <fusefit/binned.hpp>
#include <fusefit/core.hpp>
#include <fusefit/formulas.hpp>
#include <fusefit/inference.hpp>
#include <fusefit/plot.hpp>
#include <fusefit/searches.hpp>
#include <fusefit/sky.hpp>
#include <fusefit/templates.hpp>
#include <fusefit/toys.hpp>

// Programs written for release 0.1 may rely on getting these from here.
#include <Eigen/Cholesky>
#include <Eigen/Core>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <exception>
#include <filesystem>
#include <fstream>
#include <functional>
#include <initializer_list>
#include <istream>
#include <iterator>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numbers>
#include <numeric>
#include <optional>
#include <ostream>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>
