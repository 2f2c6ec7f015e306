# shellcheck shell=bash
# Sourced by the other scripts: installs what is missing, and configures a build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=$(getconf _NPROCESSORS_ONLN)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fusefit

root=$cache/root_base
if command -v root-config >/dev/null; then root=$(root-config --prefix); fi

# The files that need ROOT or Minuit2, where it is not installed.
left_out='^$'
[[ -d $root ]] || left_out='root[_.]|minuit2'

core_packages=(g++ cmake ninja-build libeigen3-dev libxsimd-dev)
extra_packages=(ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd libcfitsio-dev libopenmpi-dev openmpi-bin)

# Installs Debian packages that are missing. Where it cannot, it names them and goes on.
need() {
  local missing=() package sudo=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. If the build fails, install your system's equivalents of: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing ${missing[*]}" >&2
  { "${sudo[@]}" apt-get update -qq &&
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null; } ||
    echo "Could not install them. If the build fails, ask for: ${missing[*]}" >&2
}

# Installs a conda-forge package into a prefix of its own under the cache.
need_conda() {
  local tool
  [[ -e $cache/$1/conda-meta/history ]] && return
  tool=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "Skipping $1: it comes from conda-forge, which takes micromamba, mamba or conda" >&2
    return
  }
  echo "Installing $1 into $cache" >&2
  "$tool" create -y -q -p "$cache/$1" --override-channels -c conda-forge "$1" >/dev/null || { rm -rf "${cache:?}/$1" && false; }
}

# Configures a preset, with ROOT and Minuit2 where they are found.
configure() {
  local preset=$1 options=() log
  shift
  [[ -d $root ]] && options+=("-DFUSEFIT_ROOT_PREFIX=$root")
  [[ -d $cache/minuit2 ]] && options+=("-DFUSEFIT_MINUIT2_PREFIX=$cache/minuit2")
  # CMake warns that a conda prefix hides the system's OpenMP runtime, which is harmless. Show it only on failure.
  log=$(cmake --preset "$preset" "${options[@]}" "$@" 2>&1) || { echo "$log" >&2 && false; }
}

# What Clang needs to read any of the headers.
clang_flags() {
  echo -std=c++20 -fopenmp "-I$PWD/include" -isystem /usr/include/eigen3 -isystem "$root/include" \
    -DFUSEFIT_WITH_OPENCL -DOMPI_SKIP_MPICXX -isystem "$(mpicxx --showme:incdirs | cut -d' ' -f1)"
}
