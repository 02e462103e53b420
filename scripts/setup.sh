# shellcheck shell=bash
# Installing what is missing, and building. Sourced by ./run and .ci/run, which set $root.

apt_packages=(g++ cmake ninja-build ccache python3-dev python3-venv libassimp-dev libboost-dev libcli11-dev libdlpack-dev
  libegl-dev libfmt-dev libglfw3-dev libgtest-dev libgmock-dev libhwy-dev libopenmpi-dev libprotozero-dev libpugixml-dev libtbb-dev
  libzip-dev nlohmann-json3-dev openmpi-bin pybind11-dev zlib1g-dev)
brew_packages=(cmake ninja ccache python assimp boost cli11 dlpack fmt glfw googletest highway libzip open-mpi protozero
  pugixml tbb nlohmann-json pybind11)

# The CMake preset to build, and the environment with its wheels.
preset=${TANDEM_BUILD:-default}
case $preset in
  default | cuda | mps) venv=$root/.venv ;;
  cpu | cuda12 | rocm | xpu) venv=$root/.venv-$preset ;;
  *)
    echo "TANDEM_BUILD is \"$preset\"; write cpu, cuda, cuda12, rocm, xpu or mps, or leave it unset." >&2
    exit 2
    ;;
esac

cores() { getconf _NPROCESSORS_ONLN; }

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

apt_install() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt: ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_system_packages() {
  if [[ -n ${TANDEM_NO_SYSTEM_PACKAGES:-} ]]; then
    return
  elif command -v apt-get >/dev/null; then
    apt_install "${apt_packages[@]}"
  elif ! command -v brew >/dev/null; then
    echo "Found neither apt nor Homebrew. Install the equivalents of: ${apt_packages[*]}"
    echo "Then run again with TANDEM_NO_SYSTEM_PACKAGES=1."
    return 1
  elif ! brew list "${brew_packages[@]}" &>/dev/null; then
    echo "Installing with Homebrew: ${brew_packages[*]}"
    brew install "${brew_packages[@]}"
  fi
}

# A second compiler, libabigail, what drawing needs, a browser, Cyclone DDS, and ONNX Runtime's headers, which
# Debian 12 lacks. Without them, those tests are skipped.
install_test_tools() {
  [[ -z ${TANDEM_NO_SYSTEM_PACKAGES:-} ]] && command -v apt-get >/dev/null || return 0
  apt_install abigail-tools chromium clang-14 cyclonedds-dev cyclonedds-tools ffmpeg libgl1-mesa-dri time xauth xdotool xvfb
  [[ -d $root/build/onnxruntime ]] || ! command -v micromamba >/dev/null ||
    micromamba create --quiet --yes --prefix "$root/build/onnxruntime" --channel conda-forge onnxruntime-cpp
}

pip_install() { "$venv/bin/python" -m pip install --disable-pip-version-check "$@"; }

# PyTorch publishes its builds for the CPU, CUDA 12, ROCm and XPU on indexes of their own, one for each release.
install_vendor_torch() {
  local index=${TANDEM_TORCH_INDEX:-} mark=$venv/torch-index
  [[ -f $mark && (-z $index || $index == "$(<"$mark")") ]] && return
  if [[ -z $index ]]; then
    echo "Set TANDEM_TORCH_INDEX to the --index-url that PyTorch's install page gives for $preset."
    return 2
  fi
  echo "Installing into ${venv##*/}: $(grep ^torch "$root/requirements-torch.txt") from $index"
  pip_install --force-reinstall --index-url "$index" "$(grep ^torch "$root/requirements-torch.txt")"
  echo "$index" >"$mark"
}

# install_requirements FILE [PIP_FLAGS]. A copy of the file in the environment marks it as installed.
install_requirements() {
  cmp -s "$root/$1" "$venv/$1" && return
  echo "Installing into ${venv##*/}: $(sed '/^#/d; s/;.*//' "$root/$1" | xargs)"
  pip_install "${@:2}" -r "$root/$1" && cp "$root/$1" "$venv/$1"
}

# MuJoCo's wheels begin at Python 3.11, and torch's end at 3.14.
make_environment() {
  local python=${TANDEM_PYTHON:-python3} remedy="set TANDEM_PYTHON to one, as in TANDEM_PYTHON=python3.12"
  if [[ -x $venv/bin/pip ]]; then
    python=$venv/bin/python
    remedy="delete $venv, and $remedy"
  fi
  if ! [[ $("$python" --version 2>&1) =~ ^Python\ 3\.1[1-4]\. ]]; then
    echo "Tandem needs Python 3.11 to 3.14, and $python is $("$python" --version 2>&1); $remedy."
    return 2
  fi
  [[ -x $venv/bin/pip ]] || "$python" -m venv "$venv"
}

# set_up [MORE_REQUIREMENTS]
set_up() {
  install_system_packages
  make_environment
  # MuJoCo 4 is several wheels. Upgrading from 3, pip would delete files that it has just installed.
  if compgen -G "$venv/lib/python*/site-packages/mujoco-3.*.dist-info" >/dev/null; then
    "$venv/bin/python" -m pip uninstall --yes --quiet mujoco
  fi
  if [[ $preset == cpu && -z ${TANDEM_TORCH_INDEX:-} && ! -f $venv/torch-index ]]; then
    install_requirements requirements-cpu.txt --no-deps
  else
    [[ $venv == "$root/.venv" ]] || install_vendor_torch
    install_requirements requirements-torch.txt
  fi
  install_requirements requirements.txt
  install_requirements requirements-motrix.txt || echo "Going on without MotrixSim."
  [[ $preset != cuda12 ]] || install_requirements requirements-cuda12.txt
  (($# == 0)) || install_requirements "$1"
}

# build_folder PRESET
build_folder() { [[ $1 == default ]] && echo "$root/build" || echo "$root/build-$1"; }

# build PRESET TARGET
build() {
  local folder
  folder=$(build_folder "$1")
  [[ -f $folder/build.ninja ]] || cmake -S "$root" --preset "$1"
  # A dry run keeps an up-to-date build silent.
  [[ $(ninja -C "$folder" -n "$2") == *"no work to do"* ]] || ninja -C "$folder" -j "$(cores)" "$2"
}

# Builds TARGET of the chosen preset, and puts its Python package on the environment's path.
build_chosen() {
  local packages=("$venv"/lib/python*/site-packages)
  build "$preset" "$1"
  echo "$(build_folder "$preset")/python" >"${packages[0]}/tandem-build.pth"
}

# package FOLDER: writes the chosen build's archives and its wheel.
package() {
  local folder compiler wheels
  folder=$(build_folder "$preset")
  cpack --config "$folder/CPackConfig.cmake" -B "$1"
  rm -r "$1/_CPack_Packages"
  wheels=$folder-wheel/wheels
  rm -rf "$wheels"
  # Beside the main build, and with its compiler, so that ccache has every object.
  compiler=$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$folder/CMakeCache.txt")
  CXX=$compiler CCACHE_BASEDIR=$root "$venv/bin/python" -m pip wheel --disable-pip-version-check --no-deps \
    --no-build-isolation --wheel-dir "$wheels" "$root" --config-settings "build-dir=$folder-wheel" \
    --config-settings cmake.define.CMAKE_CXX_COMPILER_LAUNCHER=ccache
  if [[ $(uname) == Linux ]]; then
    "$venv/bin/python" "$root/scripts/repair_wheel.py" "$wheels"/*.whl "$1"
  else
    cp "$wheels"/*.whl "$1"
  fi
}
