# What the tests of the shipped files need beyond .env/tools. They install it into .env/ship.
name: gridfill-ship
channels:
  - conda-forge
  - nodefaults
dependencies:
  - go-nocgo>=1.25
  - kustomize
  - nginx
  - prometheus
