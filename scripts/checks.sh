# shellcheck shell=bash
# Tests, linters and sanitizers. Sourced by ./dev.

readonly TOOLS=$ENVS/tools/bin
# An optional outside check of the contract, which runs when it lies beside the checkout.
readonly ACCEPTANCE=$ROOT/../shared/tools/acceptance_web.py

enter_tools_env() {
  enter_build_env
  need_env tools tests/environment.yml
  export PATH=$PATH:$TOOLS
}

# The back ends that this machine can run.
backends() {
  echo cpu
  if [[ ${GRIDFILL_REQUIRE_GPU:-} == 1 ]] || nvidia-smi --list-gpus >/dev/null 2>&1; then echo cuda; fi
}

dev_test() {
  local backend
  build_in build --
  enter_tools_env
  say "Unit and GPU tests"
  ctest --test-dir build --output-on-failure --no-tests=error -j 2
  for backend in $(backends); do
    say "End-to-end tests on $backend"
    GRIDFILL_BACKEND=$backend "$TOOLS/pytest" -q tests/e2e tests/release
    [[ -f $ACCEPTANCE ]] || continue
    say "Acceptance on $backend"
    "$TOOLS/python" "$ACCEPTANCE" build/bin/gridfill-server --backend "$backend" \
      blur matmul files redaction survival stream chain filters jpeg privacy waiting fidelity formats \
      source leaks command webp avif layout sizes urls
  done
  say "Packages, examples and deployment files"
  "$TOOLS/pytest" -q tests/ship
}

# sources PATTERN...
sources() { git ls-files --cached --others --exclude-standard -- "$@"; }

# The Python client ships its generated messages, so that installing it needs no protoc.
generate_python_messages() {
  protoc -I proto --python_out="$1" --pyi_out="$1" gridfill/v1/gridfill.proto
}

# Checks every file that the build compiles with g++, and the project's headers through them.
tidy() {
  local toolchain parsed=$ROOT/build/tidy/common_headers.pch
  toolchain=("--gcc-toolchain=$ENVS/build" "--target=$("$CXX" -dumpmachine)"
    "--sysroot=$("$CXX" -print-sysroot)" "-isystem$ENVS/build/include")
  # clang cannot read g++'s precompiled headers, so it gets its own.
  mkdir -p build/tidy
  sed -E 's/ -include [^ ]*cmake_pch.hxx| -fpch-preprocess//g' build/compile_commands.json \
    >build/tidy/compile_commands.json
  "$TOOLS/clang" --no-default-config "${toolchain[@]}" -std=c++20 -O2 -DNDEBUG -DPROTOBUF_USE_DLLS \
    -fpch-instantiate-templates -x c++-header cmake/common_headers.h -o "$parsed"
  sources '*.cc' | while read -r file; do
    if grep -qF "\"$ROOT/$file\"" build/compile_commands.json; then echo "$file"; fi
  done | xargs -P "$(nproc)" -n 1 "$TOOLS/clang-tidy" --quiet -p build/tidy \
    "${toolchain[@]/#/--extra-arg=}" --extra-arg=-include-pch "--extra-arg=$parsed" \
    --extra-arg=-O2 --extra-arg=-fno-caret-diagnostics
}

dev_lint() {
  local cpp shell file
  enter_tools_env
  mapfile -t cpp < <(sources '*.cc' '*.h' '*.cu' '*.cuh')
  mapfile -t shell < <(sources | xargs grep -lsE '^(#!/usr/bin/env bash|# shellcheck shell=)')
  if [[ ${1:-} == --fix ]]; then
    "$TOOLS/clang-format" -i "${cpp[@]}"
    "$TOOLS/ruff" format
    "$TOOLS/ruff" check --fix
    "$TOOLS/biome" check --write
    generate_python_messages client/python/src
    return
  fi
  say "clang-format, buf, shellcheck, actionlint, ruff, mypy, biome and tsc"
  "$TOOLS/clang-format" --dry-run --Werror "${cpp[@]}"
  "$TOOLS/buf" lint proto
  "$TOOLS/shellcheck" --external-sources "${shell[@]}"
  "$TOOLS/actionlint"
  "$TOOLS/ruff" format --check
  "$TOOLS/ruff" check
  "$TOOLS/mypy"
  "$TOOLS/biome" check --error-on-warnings
  CONDA_PREFIX=$ENVS/tools "$TOOLS/tsc" --noEmit --allowJs --checkJs --strict --target es2023 --module es2022 \
    client/cli/gateway/page/page.js
  mkdir -p build/python
  generate_python_messages build/python
  for file in gridfill/v1/gridfill_pb2.py{,i}; do
    cmp "build/python/$file" "client/python/src/$file" || die "$file is stale: run ./dev lint --fix"
  done
  dev_build gridfill_proto
  say "clang-tidy"
  tidy
}

dev_sanitize() {
  local tool
  build_in build --
  # The kernels are compiled as they are without a sanitizer, so ccache has them.
  build_in build-asan -DGRIDFILL_SANITIZE=address,undefined -- faulty-server
  build_in build-tsan -DGRIDFILL_SANITIZE=thread -- batching_test
  enter_tools_env
  say "Cancellation, overload, faults and streams under ASan and UBSan"
  GRIDFILL_SANITIZED_SERVER=$ROOT/build-asan/tests/bin/faulty-server \
    "$TOOLS/pytest" -q tests/e2e/test_{overload,waiting,lifecycle,stream}.py
  say "Batching under TSan"
  # TSan needs an address space without randomisation on newer kernels.
  setarch --addr-no-randomize build-tsan/tests/bin/batching_test --gtest_brief=1
  [[ $(backends) == *cuda ]] || return 0
  command -v compute-sanitizer >/dev/null || die "checking the kernels needs the CUDA Toolkit's compute-sanitizer"
  for tool in memcheck racecheck; do
    say "GPU tests under compute-sanitizer's $tool"
    # One of these runs out of memory on purpose, and the other would take hours.
    GRIDFILL_REQUIRE_GPU=1 compute-sanitizer --tool "$tool" --error-exitcode 1 \
      build/tests/bin/gpu_test '--gtest_filter=-GpuFaults.*:*.LargeLaunches*'
  done
}

dev_soak() {
  build_in build -- gridfill-server
  enter_tools_env
  GRIDFILL_BACKEND=${GRIDFILL_BACKEND:-$(backends | tail -n 1)} PYTHONPATH=client/python/src \
    "$TOOLS/python" tests/e2e/soak.py "${1:-600}"
}
