# shellcheck shell=bash
# Installing what is missing, and building. Sourced by ./run and .ci/run, which set $root.

apt_packages=(g++ cmake ninja-build ccache python3-venv libboost-dev libcli11-dev libdlpack-dev
  libfmt-dev libgtest-dev libgmock-dev libhwy-dev libprotozero-dev libtbb-dev nlohmann-json3-dev
  zlib1g-dev)
brew_packages=(cmake ninja ccache python boost cli11 dlpack fmt googletest highway protozero tbb
  nlohmann-json)

cores() { getconf _NPROCESSORS_ONLN; }

apt_install() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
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

# set_up REQUIREMENTS_FILE...
# A copy of each file in .venv marks it as installed.
set_up() {
  local file
  install_system_packages
  [[ -x $root/.venv/bin/pip ]] || python3 -m venv "$root/.venv"
  for file in "$@"; do
    cmp -s "$root/$file" "$root/.venv/$file" && continue
    echo "Installing into .venv: $(grep -v '^#' "$root/$file" | xargs)"
    "$root/.venv/bin/python" -m pip install --disable-pip-version-check -r "$root/$file"
    cp "$root/$file" "$root/.venv/$file"
  done
}

# build PRESET TARGET
build() {
  local folder=$root/build
  [[ $1 == default ]] || folder+=-$1
  [[ -f $folder/build.ninja ]] || cmake -S "$root" --preset "$1"
  # A dry run keeps an up-to-date build silent.
  [[ $(ninja -C "$folder" -n "$2") == *"no work to do"* ]] || ninja -C "$folder" -j "$(cores)" "$2"
}
