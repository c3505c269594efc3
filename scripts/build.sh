# shellcheck shell=bash
# Configures and builds. Sourced by ./dev.

# The architectures of this machine's cards, or the H100's where there is none.
cuda_architectures() {
  local found=${CUDAARCHS:-}
  if [[ -z $found ]] && command -v nvidia-smi >/dev/null; then
    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
      awk '/^[0-9]+\.[0-9]$/ && $1 >= 7.5 { sub(/\./, ""); print }' | sort -u | paste -sd ';') || true
  fi
  echo "${found:-90}"
}

# build_in FOLDER [CMAKE_OPTION...] -- [TARGET...]
build_in() {
  local folder=$1 options=() jobs
  shift
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  shift
  enter_build_env
  say "Building ${*:-everything} in $folder"
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING \
    "-DCMAKE_CUDA_ARCHITECTURES=$(cuda_architectures)" "${options[@]}" >&2
  # A compiler that reads gRPC's headers takes up to a gigabyte.
  jobs=$(awk -v cores="$(nproc)" '/MemTotal/ { n = int($2 / 2^20); print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo)
  ninja -C "$folder" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" "$@" >&2
}

dev_build() {
  need_env peers bench/environment.yml
  build_in build -- "$@"
}
