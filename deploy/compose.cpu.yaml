# For a machine without an NVIDIA GPU. Name it after compose.yaml, with a second -f.
services:
  server:
    command: ["--backend=cpu"]
    deploy: !reset null
