# shellcheck shell=bash
# Load tests, packages and containers. Sourced by ./dev.

readonly GHZ_VERSION=v0.121.0

# with_go BIN COMMAND...: runs it with the Go in BIN, which would otherwise fill ~/go and ~/.cache.
# Without -modcacherw, Go write-protects its modules and rm -r cannot remove .env/.
with_go() {
  local flags
  flags=$(env -u GOROOT "$1/go" env GOFLAGS)
  env -u GOROOT PATH="$1:$PATH" CGO_ENABLED=0 GOPATH="$ENVS/go" GOCACHE="$ENVS/go/cache" \
    GOFLAGS="$flags -modcacherw" "${@:2}"
}

# Leaves ghz in .env/loadtest/bin, beside the Python that runs it.
need_ghz() {
  local bin=$ENVS/loadtest/bin
  need_env loadtest deploy/ghz/environment.yml
  [[ -x $bin/ghz && $(with_go "$bin" go version -m "$bin/ghz") == *$'/ghz\t'"$GHZ_VERSION"$'\t'* ]] && return
  say "Installing ghz $GHZ_VERSION"
  GOBIN=$bin with_go "$bin" go install "github.com/bojand/ghz/cmd/ghz@$GHZ_VERSION"
}

dev_loadtest() {
  local argument own_server=true options=(--out "$ROOT/build/loadtest")
  for argument; do
    case $argument in --server | --server=* | -h | --help) own_server=false ;; esac
  done
  need_ghz
  if $own_server; then
    build_in build -- gridfill-server
    say "Starting a server"
    start_server
    options+=(--server "$SERVER_ADDRESS")
  fi
  cd "$CALLER_DIR" && PATH=$ENVS/loadtest/bin:$PATH PYTHONPATH=$ROOT/client/python/src \
    python "$ROOT/deploy/ghz/loadtest.py" "${options[@]}" "$@"
}

# Has a build folder of its own, as it builds for the same cards as the container image.
dev_package() {
  (($# == 0)) || die "package takes no arguments; set CUDAARCHS to choose the GPU architectures"
  local every_card
  every_card=$(sed -n 's/^ARG CUDAARCHS="\(.*\)"$/\1/p' deploy/Dockerfile)
  CUDAARCHS=${CUDAARCHS:-$every_card} build_in build-package -DGRIDFILL_TESTS=OFF -- \
    gridfill-server gridfill gridfill-sweep
  say "Packing"
  cpack --config build-package/CPackConfig.cmake -B build-package >&2
  ls "$ROOT"/build-package/*.tar.gz
}

# The arguments go to pytest.
dev_containers() {
  docker info >/dev/null || die "this needs a running Docker engine"
  need_env tools tests/environment.yml
  if [[ -z ${GRIDFILL_TEST_IMAGE:-} ]]; then
    say "Building the image gridfill-test"
    docker build -f deploy/Dockerfile -t gridfill-test ${CUDAARCHS:+--build-arg "CUDAARCHS=$CUDAARCHS"} .
  fi
  GRIDFILL_BACKEND=${GRIDFILL_BACKEND:-$(backends | tail -n 1)} "$TOOLS/pytest" -q -rs tests/containers "$@"
}
