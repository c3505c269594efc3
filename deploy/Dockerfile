# The server, the gridfill command and gridfill-sweep. Build it from the checkout's root:
#   docker build -f deploy/Dockerfile -t gridfill .
ARG BASE_IMAGE=debian:12-slim

FROM ${BASE_IMAGE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends binutils ca-certificates curl
# The last entry has no suffix, so it also gives PTX, which newer cards compile when they load it.
ARG CUDAARCHS="75-real;80-real;86-real;89-real;90-real;100-real;120"
ARG CMAKE_BUILD_PARALLEL_LEVEL
WORKDIR /src
COPY . .
# .env holds the toolchain and ccache's objects, so a rebuild compiles only what changed.
RUN --mount=type=cache,id=gridfill-env,target=/src/.env,sharing=locked \
    MAMBA_ROOT_PREFIX=/src/.env/cache bash -euo pipefail -c ' \
      . scripts/environment.sh; . scripts/build.sh; \
      build_in build -DGRIDFILL_TESTS=OFF -- gridfill-server gridfill gridfill-sweep; \
      cmake --install build --component programs --prefix /opt/gridfill'

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="gridfill" \
      org.opencontainers.image.description="A gRPC service that resizes, blurs and redacts images on a GPU"
COPY --from=build /opt/gridfill /usr/local
# For the command's --tls, which trusts the system's roots.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
ENV GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=/etc/ssl/certs/ca-certificates.crt
# GKE mounts the driver here, without telling the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# nvidia-container-toolkit reads these.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    NVIDIA_REQUIRE_CUDA="cuda>=12.0"
USER 65532:65532
# gRPC, metrics, and HTTP for `gridfill gateway`.
EXPOSE 50051 9464 8080
HEALTHCHECK --interval=10s --timeout=6s --start-period=120s CMD ["gridfill", "health"]
# Without a GPU this fails, where "auto" would serve slowly. Pass --backend=cpu to run without one.
ENV GRIDFILL_BACKEND=cuda GRIDFILL_LISTEN=0.0.0.0:50051 GRIDFILL_METRICS_LISTEN=0.0.0.0:9464
ENTRYPOINT ["gridfill-server"]
