// Shows where a request's time went. The messages are the proto's, as JSON.
import { byId, make } from "./dom.js";

/**
 * @typedef {{chosen: string, workload: string, candidates: {variant: string, time_us: number}[]}} Tuning
 * @typedef {{version: string, device: {name: string, sm_count: number}, tuning: Tuning[]}} Info
 * @typedef {{variant: string} & Record<"grid_blocks" | "request_blocks" | "block_x" | "block_y" |
 *   "occupancy" | "sms_used" | "kernel_us", number>} Launch
 * @typedef {{backend: string, launches: Launch[]} & Record<`${string}_us`, number>} Metrics
 */

const STAGES = {
  Waiting: ["read_wait", "admit_wait", "queue"],
  Receiving: ["read"],
  Planning: ["plan"],
  Decoding: ["decode"],
  Steps: ["compute"],
  Encoding: ["encode"],
  "In all": ["total"],
};

/** @param {(Node | string)[]} cells */
function row(...cells) {
  return make("tr", {}, ...cells.map((cell) => make("td", {}, cell)));
}

/**
 * @param {string} variant
 * @param {Tuning[]} tunings
 */
function rivalsOf(variant, tunings) {
  const tuning = tunings.find(({ chosen }) => chosen === variant);
  if (!tuning || tuning.candidates.length < 2) return "–";
  const lines = tuning.candidates
    .toSorted((a, b) => a.time_us - b.time_us)
    .map((rival) => make("div", {}, `${rival.variant}: ${rival.time_us.toFixed(1)} µs`));
  const summary = make("summary", {}, `${lines.length} kernels, for ${tuning.workload}`);
  return make("details", {}, summary, ...lines);
}

/**
 * @param {Metrics} metrics
 * @param {Info} info
 */
export function showMetrics(metrics, info) {
  const stages = Object.entries(STAGES).map(([name, parts]) => {
    const timeUs = parts.reduce((sum, part) => sum + metrics[`${part}_us`], 0);
    const bar = make("progress", { value: timeUs / metrics.total_us || 0, ariaHidden: "true" });
    return row(name, `${(timeUs / 1000).toFixed(2)} ms`, bar);
  });
  byId("stages").replaceChildren(...stages);

  const launches = metrics.launches.map((launch) =>
    row(
      launch.variant,
      `${launch.grid_blocks} (${launch.request_blocks})`,
      `${launch.block_x}×${launch.block_y}`,
      `${Math.round(100 * launch.occupancy)}%`,
      `${launch.sms_used} of ${info.device.sm_count}`,
      launch.kernel_us.toFixed(1),
      rivalsOf(launch.variant, info.tuning),
    ),
  );
  byId("launches").replaceChildren(...launches);
  byId("launches-table").hidden = launches.length === 0;
  byId("launches-note").textContent =
    metrics.backend === "cpu"
      ? "This server runs on a CPU, so it has none."
      : "Each is one grid of thread blocks, which other requests may share.";
}
