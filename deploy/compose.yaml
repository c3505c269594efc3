# From the checkout's root:
#   docker compose -f deploy/compose.yaml up --detach
#   docker compose -f deploy/compose.yaml run --rm ghz
name: gridfill

services:
  server:
    image: gridfill
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # Loopback only, as the server has neither TLS nor a token here.
    ports: ["127.0.0.1:50051:50051"]
    # The server exits when its GPU fails, and counts on being started again.
    restart: unless-stopped
    stop_grace_period: 35s  # longer than --shutdown_grace_s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu, compute, utility]}

  gateway:
    image: gridfill
    pull_policy: never  # the server's build makes it
    entrypoint: ["gridfill", "gateway", "--listen=0.0.0.0:8080"]
    environment:
      GRIDFILL_SERVER: server:50051  # for the image's health check too
    ports: ["127.0.0.1:8080:8080"]
    restart: unless-stopped
    stop_grace_period: 35s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on: [server]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - metrics:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"  # as a viewer
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/gridfill.json
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro

  ghz:
    profiles: [ghz]
    build:
      context: ..
      dockerfile: deploy/ghz/Dockerfile
    environment:
      GRIDFILL_SERVER: server:50051
    volumes: ["../build-ghz:/reports"]
    depends_on:
      server: {condition: service_healthy}

volumes:
  metrics:
