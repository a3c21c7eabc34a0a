# Sourced by the other scripts. Leaves them in the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cores=$(getconf _NPROCESSORS_ONLN)

# Installs whichever of these Debian packages are missing.
install_debian() {
  local missing=() as_root=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  [[ $EUID -eq 0 ]] || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

install_build_tools() {
  if [[ $(uname) == Darwin ]]; then
    brew install --quiet cmake ninja llvm lld lldb cli11 fmt rapidjson googletest python
  else
    install_debian cmake ninja-build clang-19 lld-19 lldb-19 liblldb-19-dev llvm-19 llvm-19-dev \
      libcli11-dev libfmt-dev rapidjson-dev libgtest-dev python3
    export CXX=${CXX:-clang++-19}
  fi
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  install_build_tools
  cmake --preset "$preset" --log-level=WARNING >/dev/null
  cmake --build --preset "$preset" --parallel "$cores" ${1:+--target "$@"}
}

tools=${XDG_CACHE_HOME:-$HOME/.cache}/objc-isa
# conda_tool NAME PACKAGE...: an environment of conda-forge's packages under $tools, made once.
conda_tool() {
  [[ -d $tools/$1/conda-meta ]] || micromamba create --quiet --yes --prefix "$tools/$1" --channel conda-forge "${@:2}"
}

# debian_tool NAME PACKAGE...: Debian's packages unpacked under $tools, where installing them would remove others.
debian_tool() {
  [[ ! -d $tools/$1/usr ]] || return 0
  mkdir -p "$tools/$1"
  (cd "$tools/$1" && apt-get download "${@:2}" && for deb in *.deb; do dpkg --extract "$deb" . && rm "$deb"; done)
}
