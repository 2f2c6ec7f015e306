// inference.hpp, and what a search ends in: a significance, a CLs limit or a Feldman-Cousins interval.
#pragma once

#include <fusefit/inference.hpp>
#include <fusefit/searches/cls.hpp>
#include <fusefit/searches/discovery.hpp>
#include <fusefit/searches/feldman_cousins.hpp>

#ifdef FUSEFIT_DEFINITIONS
#include <fusefit/searches/detail/cls.ipp>
#include <fusefit/searches/detail/discovery.ipp>
#include <fusefit/searches/detail/feldman_cousins.ipp>
#include <fusefit/searches/detail/summaries.ipp>
#endif
