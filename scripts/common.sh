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
opencl_packages=(ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd)
extra_packages=("${opencl_packages[@]}" libcfitsio-dev wcslib-dev zlib1g-dev nlohmann-json3-dev libopenmpi-dev openmpi-bin)

# Says what to do now, and again if the script fails, when it is the last thing on the screen.
advise() {
  advice=$1
  echo "$advice" >&2
  trap '(($? == 0)) || printf "\nThat failed, perhaps for want of packages. %s\n" "$advice" >&2' EXIT
}

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >/dev/null
}

# Installs Debian packages that are missing. Where it cannot, it says what to do and goes on, since they may be there
# by other means. CI stops instead, or it would pass with tests left out.
need() {
  local missing=() package obstacle
  if ! command -v apt-get >/dev/null; then
    advise "This is not Debian, so install what your system has for these of Debian's: $*"
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  if ((EUID != 0)) && ! { command -v sudo >/dev/null && sudo true; }; then
    obstacle="Installing takes root or sudo. Have an administrator run this"
  else
    apt_get update || true # the sources that matter may still work
    apt_get install -y --no-install-recommends "${missing[@]}" && return
    obstacle="apt could not install them. Check the network and apt's sources, run this as root"
  fi
  advise "$obstacle, then try again:"$'\n'"  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
  [[ -z ${CI:-} ]]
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

# Installs Python packages into a folder under the cache. Where it cannot, it goes on as `need` does.
install_wheels() {
  python3 -m pip --version &>/dev/null || need python3-pip
  echo "Installing ${*:2} into $cache" >&2
  python3 -m pip install -q --upgrade --target "$cache/$1" "${@:2}" && return
  advise "pip could not install ${*:2}. Check the network and pip's index, then try again."
  [[ -z ${CI:-} ]]
}

# Sets `cuda` to a folder with NVRTC and CUDA's headers: the toolkit, or else NVIDIA's Python packages.
need_nvrtc() {
  has_nvrtc() { [[ -e $cuda/include/cuda.h && -e $cuda/include/nvrtc.h ]] && compgen -G "$cuda/lib*/libnvrtc.so.1[23]" >/dev/null; }
  cuda=${CUDA_HOME:-/usr/local/cuda}
  has_nvrtc && return
  cuda=$cache/cuda/nvidia/cu13
  has_nvrtc || install_wheels cuda 'nvidia-cuda-nvrtc==13.*' 'nvidia-cuda-runtime==13.*'
}

# Sets `venv` to a virtual environment, and gives that the packages of one of pyproject.toml's dependency groups.
need_venv() {
  python3 -c 'import ensurepip, sysconfig; open(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null || need python3-venv python3-dev
  venv=$PWD/build/python/venv
  cmp -s pyproject.toml "$venv/$1.toml" && return
  echo "Installing Python packages into $venv" >&2
  python3 -m venv "$venv"
  "$venv/bin/python" -m pip install -q 'pip>=25.1'
  "$venv/bin/python" -m pip install -q --group "$1"
  cp pyproject.toml "$venv/$1.toml"
}

# Builds the Python package, and installs it there too. Of the wider instruction sets it takes only this machine's.
install_package() {
  local level
  need "${core_packages[@]}" "${extra_packages[@]}"
  need_venv "$1"
  level=$(ld.so --help 2>/dev/null | grep -om1 'x86-64-v[34] (supported' | cut -d' ' -f1) || true
  "$venv/bin/python" -m pip install -q --no-build-isolation --no-deps --force-reinstall -Cbuild-dir=build/python/package \
    "-Ccmake.define.FUSEFIT_LEVELS=$level" ${CI:+-Ccmake.define.FUSEFIT_WERROR=ON} "-Cbuild.tool-args=-j$jobs" .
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
