// The few MPI calls that the library makes, and how an error on one rank reaches all.
#pragma once

#include <fusefit/cluster/detail/departure.hpp>
#include <fusefit/detail/util/text.hpp>
#include <fusefit/error.hpp>

#include <mpi.h>

#include <climits>
#include <concepts>
#include <cstddef>
#include <exception>
#include <numeric>
#include <span>
#include <string>
#include <vector>

namespace fusefit::detail {

class communicator {
public:
  explicit communicator(MPI_Comm comm) : comm_(comm) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started == 0 || ended != 0)
      throw usage_error("MPI is not running: make an ff::mpi::environment first, or call MPI_Init");
    int rank = 0;
    int size = 0;
    check(MPI_Comm_rank(comm, &rank));
    check(MPI_Comm_size(comm, &size));
    rank_ = static_cast<std::size_t>(rank);
    size_ = static_cast<std::size_t>(size);
    neighbours_ = {comm, rank, size};
  }

  [[nodiscard]] std::size_t rank() const { return rank_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Everyone's numbers, in rank order. All ranks give equally many.
  void gather(std::span<const double> own, std::vector<double>& all) const {
    all.resize(own.size() * size_);
    check(neighbours_.knock());
    check(
        MPI_Allgather(own.data(), count(own.size()), MPI_DOUBLE, all.data(), count(own.size()), MPI_DOUBLE, comm_));
  }

  [[nodiscard]] std::vector<std::string> gather(const std::string& own) const {
    std::vector<double> lengths;
    gather(std::vector{static_cast<double>(own.size())}, lengths);
    std::string joined(static_cast<std::size_t>(
                           count(static_cast<std::size_t>(std::accumulate(lengths.begin(), lengths.end(), 0.0)))),
                       '\0');
    const std::vector<int> counts(lengths.begin(), lengths.end());
    std::vector<int> starts(size_);
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    check(MPI_Allgatherv(own.data(), count(own.size()), MPI_CHAR, joined.data(), counts.data(), starts.data(),
                         MPI_CHAR, comm_));
    std::vector<std::string> texts;
    texts.reserve(size_);
    for (std::size_t r = 0; r < size_; ++r)
      texts.push_back(joined.substr(static_cast<std::size_t>(starts[r]), static_cast<std::size_t>(counts[r])));
    return texts;
  }

  /// If any rank has failed, throws the first such rank's error on all, as the same kind of error.
  void share_failure(const std::exception_ptr& failure) const {
    const std::vector<std::string> all = gather(failure ? encode(failure) : std::string{});
    for (std::size_t r = 0; r < size_; ++r) {
      if (all[r].empty()) continue;
      const std::string text = concat("rank ", r, ": ", all[r].substr(1));
      switch (all[r].front()) {
      case 'm': throw model_error(text);
      case 'd': throw data_error(text);
      case 'b': throw backend_error(text);
      case 'u': throw usage_error(text);
      default: throw error(text);
      }
    }
  }

  /// Does `work` on every rank. If it throws on any, that error is thrown on all.
  template <std::invocable Work>
  void together(Work work) const {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    share_failure(failure);
  }

  /// Throws on all ranks unless all give the same text.
  void demand_same(const std::string& own, const char* what) const {
    const std::vector<std::string> all = gather(own);
    for (std::size_t r = 1; r < size_; ++r)
      if (all[r] != all.front())
        throw model_error(concat("rank ", r, " differs from rank 0 in ", what, ": ", all[r].substr(0, 300),
                                 " against ", all.front().substr(0, 300)));
  }

private:
  static std::string encode(const std::exception_ptr& failure) {
    try {
      std::rethrow_exception(failure);
    } catch (const model_error& e) {
      return concat('m', e.what());
    } catch (const data_error& e) {
      return concat('d', e.what());
    } catch (const backend_error& e) {
      return concat('b', e.what());
    } catch (const usage_error& e) {
      return concat('u', e.what());
    } catch (const std::exception& e) {
      return concat('e', e.what());
    } catch (...) {
      return "ean unknown exception";
    }
  }

  static void check(int status) {
    if (status != MPI_SUCCESS) throw backend_error(concat("an MPI call failed with code ", status));
  }

  static int count(std::size_t n) {
    if (n > INT_MAX) throw backend_error(concat("an MPI message cannot hold ", n, " items"));
    return static_cast<int>(n);
  }

  MPI_Comm comm_;
  std::size_t rank_ = 0;
  std::size_t size_ = 1;
  neighbours neighbours_;
};

} // namespace fusefit::detail
