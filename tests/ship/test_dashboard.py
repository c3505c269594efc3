"""The Grafana dashboard's queries, against a real Prometheus that scrapes a real server."""

import json
import math
import subprocess
import urllib.error
import urllib.parse
import urllib.request

from gridfill import Steps
from harness import ROOT, Server, eventually, free_address

DASHBOARD = json.loads((ROOT / "deploy/grafana/dashboards/gridfill.json").read_text())
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]


def has_data(address, query):
    fields = urllib.parse.urlencode({"query": query.replace("$__rate_interval", "1m")})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        found = json.load(opener.open(f"http://{address}/api/v1/query?{fields}"))["data"]["result"]
    except urllib.error.URLError as error:
        assert getattr(error, "code", 503) == 503, query  # it is still starting
        return False
    return any(math.isfinite(float(series["value"][1])) for series in found)


def test_every_query_has_data(ship_tools, picture, tmp_path):
    with Server() as server:
        settings = (ROOT / "deploy/prometheus/prometheus.yml").read_text()
        settings = settings.replace("server:9464", server.metrics_address).replace(": 5s", ": 1s")
        (config := tmp_path / "prometheus.yml").write_text(settings)
        (tmp_path / "alerts.yml").symlink_to(ROOT / "deploy/prometheus/alerts.yml")
        address = free_address()
        line = [
            ship_tools / "prometheus",
            f"--config.file={config}",
            f"--web.listen-address={address}",
        ]

        def all_have_data():
            server.client.blur(picture, sigma=1, max_width=64)
            list(server.client.map([picture], Steps().resize(64)))
            return all(has_data(address, query) for query in QUERIES)

        with subprocess.Popen(line, cwd=tmp_path) as prometheus:
            try:
                eventually(all_have_data, 60)
            finally:
                prometheus.terminate()
