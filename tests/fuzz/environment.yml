# The compiler that has libFuzzer. tests/fuzz/run installs it into .env/fuzz.
name: gridfill-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - compiler-rt=22
  - llvm-tools=22
