# ghz and the scenarios, for compose.yaml. Its context is the checkout's root.
ARG GO_IMAGE=golang:1.25
ARG PYTHON_IMAGE=python:3.12-slim

FROM ${GO_IMAGE} AS ghz
RUN CGO_ENABLED=0 GOBIN=/out go install github.com/bojand/ghz/cmd/ghz@v0.121.0

FROM ${PYTHON_IMAGE}
COPY client/python /opt/client
RUN python3 -m pip install --no-cache-dir /opt/client pillow
COPY --from=ghz /out/ghz /usr/local/bin/
COPY deploy/ghz /opt/ghz
ENTRYPOINT ["python3", "/opt/ghz/loadtest.py", "--out=/reports"]
