"""Loads a gridfill server with ghz, and sums up each scenario."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import payloads

import gridfill

HERE = Path(__file__).resolve().parent
PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "p99.9": 99.9}
# Being busy is a proper answer to too much load. Any other failure fails the run.
PROPER_STATUSES = {"OK", "ResourceExhausted"}


@dataclass(frozen=True)
class Summary:
    ok_per_second: float
    latency_ms: dict[str, float]  # of OK calls; empty if there were none
    mean_batch: float
    statuses: dict[str, int]


def read_report(html: str) -> tuple[list[dict[str, Any]], dict[str, int]]:
    """The first million calls, and the count of each status among all of them.

    A run of ghz writes one format. Its HTML holds the figures too, so one run gives both.
    """
    calls = json.loads(html.partition("const rawData = ")[2].partition(";\n")[0]) or []
    table = html.partition("Status distribution")[2].partition("</table>")[0]
    rows = re.findall(r"<td>(\w+)</td>\s*<td>(\d+)</td>", table)
    return calls, {status: int(count) for status, count in rows}


def summarise(html: str, mean_batch: float) -> Summary:
    calls, statuses = read_report(html)
    ok_ms = [call["latency"] / 1e6 for call in calls if call["status"] == "OK"]
    if not ok_ms:
        return Summary(0, {}, mean_batch, statuses)
    ends = np.array([datetime.fromisoformat(call["timestamp"]).timestamp() for call in calls])
    starts = ends - [call["latency"] / 1e9 for call in calls]
    latency_ms = {name: float(np.percentile(ok_ms, p)) for name, p in PERCENTILES.items()}
    return Summary(len(ok_ms) / float(ends.max() - starts.min()), latency_ms, mean_batch, statuses)


def run(scenario: str, client: gridfill.Client, arguments: argparse.Namespace) -> Summary:
    payloads.write(scenario, arguments.out / f"{scenario}.bin")
    report = arguments.out / f"{scenario}.html"
    line = ["ghz", f"--config={HERE / scenario}.json", f"--duration={arguments.seconds}s"]
    if workers := arguments.concurrency:
        line += [f"--concurrency={workers}", f"--connections={min(workers, 8)}"]
    line += ["--format=html", f"--output={report.name}", arguments.server]
    before = client.info().totals
    subprocess.run(line, cwd=arguments.out, check=True)
    after = client.info().totals
    mean_batch = (after.requests - before.requests) / max(after.batches - before.batches, 1)
    return summarise(report.read_text(), mean_batch)


def print_row(name: str, figures: list[str], statuses: str) -> None:
    print(f"{name:<11}", *(f"{figure:>10}" for figure in figures), "", statuses, flush=True)


def print_summary(scenario: str, summary: Summary) -> None:
    latencies = [f"{ms:.1f}" for ms in summary.latency_ms.values()] or ["-"] * len(PERCENTILES)
    print_row(
        scenario,
        [f"{summary.ok_per_second:.1f}", *latencies, f"{summary.mean_batch:.1f}"],
        ", ".join(f"{n} {status}" for status, n in Counter(summary.statuses).most_common()),
    )


def parse_arguments() -> argparse.Namespace:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < 1:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from 1")
        return int(text)

    names = ", ".join(payloads.SCENARIOS)
    parser = argparse.ArgumentParser("loadtest", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help=f"{names}; by default, all")
    add("--server", metavar="HOST:PORT", default=os.getenv("GRIDFILL_SERVER", "127.0.0.1:50051"))
    add("--seconds", type=count, default=10, help="for each scenario; 10 by default")
    add("--concurrency", type=count, help="calls in flight; by default, the scenario's")
    add("--out", type=Path, default=Path("build/loadtest"), help="for payloads and reports")
    arguments = parser.parse_intermixed_args()
    for scenario in arguments.scenarios:
        if scenario not in payloads.SCENARIOS:
            parser.error(f"there is no scenario {scenario}; choose from {names}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    summaries = {}
    with gridfill.Client(arguments.server, timeout=10) as client:
        info = client.info()
        print(f"{arguments.server}: back end {info.backend}, {info.device.name}\n")
        print_row("", ["OK/s", *(f"{name} ms" for name in PERCENTILES), "mean batch"], "statuses")
        for scenario in arguments.scenarios or payloads.SCENARIOS:
            summaries[scenario] = run(scenario, client, arguments)
            print_summary(scenario, summaries[scenario])
    figures = {scenario: asdict(summary) for scenario, summary in summaries.items()}
    (arguments.out / "summary.json").write_text(json.dumps(figures, indent=2) + "\n")
    print(f"\nghz's HTML reports and summary.json are in {arguments.out}")
    proper = all(s.ok_per_second and set(s.statuses) <= PROPER_STATUSES for s in summaries.values())
    return 0 if proper else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (gridfill.GridfillError, subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"loadtest: {error}")
