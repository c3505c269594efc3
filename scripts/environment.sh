# shellcheck shell=bash
# Makes and enters the conda environments under .env/. Sourced by ./dev, from the checkout's root.

readonly MICROMAMBA_VERSION=2.3.3-0
readonly ENVS=$PWD/.env

say() { printf '\n==> %s\n' "$*" >&2; }
die() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --location --progress-bar --output "$2" "$1"
  elif command -v wget >/dev/null; then
    wget --output-document "$2" "$1"
  else
    die "fetching micromamba needs curl or wget"
  fi || die "could not download $1"
}

fetch_micromamba() {
  local releases=${GRIDFILL_MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}
  local platform=linux-64 part=$ENVS/micromamba.part expected actual
  [[ $(uname -m) == aarch64 ]] && platform=linux-aarch64
  say "Fetching micromamba $MICROMAMBA_VERSION"
  mkdir -p "$ENVS"
  download "$releases/$MICROMAMBA_VERSION/micromamba-$platform" "$part"
  download "$releases/$MICROMAMBA_VERSION/micromamba-$platform.sha256" "$part.sha256"
  expected=$(cut -c1-64 "$part.sha256")
  actual=$(sha256sum <"$part" | cut -c1-64)
  rm "$part.sha256"
  if [[ $actual != "$expected" ]]; then
    rm "$part"
    die "the micromamba download has checksum $actual, but its release lists $expected"
  fi
  chmod +x "$part"
  mv "$part" "$ENVS/micromamba"
}

# create_env PREFIX FILE
create_env() {
  if command -v micromamba >/dev/null; then
    micromamba create --yes --prefix "$1" --file "$2"
  elif command -v mamba >/dev/null; then
    mamba env create --yes --prefix "$1" --file "$2"
  elif command -v conda >/dev/null; then
    conda env create --prefix "$1" --file "$2"
  else
    [[ -x $ENVS/micromamba ]] || fetch_micromamba
    "$ENVS/micromamba" create --yes --root-prefix "$ENVS/cache" --prefix "$1" --file "$2"
  fi
}

# need_env NAME FILE: makes .env/NAME afresh, unless it was made here from this very file.
# Installing into an existing one would let the solver move pinned packages.
need_env() {
  local prefix=$ENVS/$1 stamp
  [[ $prefix != *[[:space:]]* ]] || die "conda's compilers do not work under a path with spaces: $PWD"
  stamp="$prefix $(sha256sum <"$2")"
  [[ -f $prefix/.stamp && $(<"$prefix/.stamp") == "$stamp" ]] && return
  say "Installing $2 into .env/$1"
  rm -rf "$prefix"
  create_env "$prefix" "$2" >&2
  echo "$stamp" >"$prefix/.stamp"
}

# The compilers' activation scripts are skipped: they export flags that would override CMake's.
enter_build_env() {
  need_env build environment.yml
  export PATH=$ENVS/build/bin:$PATH
  CMAKE_PREFIX_PATH=$ENVS/build:$ENVS/peers/targets/$(uname -m)-linux
  export CMAKE_PREFIX_PATH
  export CC=$ENVS/build/bin/gcc CXX=$ENVS/build/bin/g++
  export CUDACXX=$ENVS/build/bin/nvcc CUDAHOSTCXX=$ENVS/build/bin/g++
  export CCACHE_DIR=${CCACHE_DIR:-$ENVS/ccache}
}
