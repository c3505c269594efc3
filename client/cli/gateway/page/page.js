// Sends the picture whenever a control changes, and shows the result.
import { byId } from "./dom.js";
import { showMetrics } from "./metrics.js";
import { CODE, queryOf } from "./request.js";
import { chosenSteps, outline, setUpSteps } from "./steps.js";

const TYPING_PAUSE_MS = 150;

/** @type {File | undefined} */
let picture;
/** @type {File | undefined} The one that "Before" shows. */
let previewed;
let running = new AbortController();
let timer = 0;

/** @returns {import("./request.js").Job} */
function currentJob() {
  return {
    name: picture?.name ?? "",
    steps: chosenSteps(),
    format: byId("format").value,
    quality: byId("quality").value,
    hasToken: byId("token").value !== "",
  };
}

/**
 * @param {string} target
 * @param {AbortSignal} signal
 * @param {Blob} [body]
 */
async function call(target, signal, body) {
  const token = byId("token").value.trim();
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const reply = await fetch(target, { method: body ? "POST" : "GET", body, headers, signal });
  if (reply.ok) return reply;
  if (reply.status === 401) byId("token-field").hidden = false;
  // A proxy's own errors are not JSON.
  const error = await reply.json().catch(() => ({ message: `HTTP status ${reply.status}` }));
  throw new Error(error.message);
}

/**
 * @param {string} id
 * @param {Blob} file
 */
function show(id, file) {
  URL.revokeObjectURL(byId(id).src);
  byId(id).src = URL.createObjectURL(file);
}

/**
 * @param {{width: number, height: number, format: string}} image
 * @param {Blob} file
 */
function describe({ width, height, format }, file) {
  const kind = format.replace("IMAGE_FORMAT_", "");
  return `${width}×${height} ${kind}, ${(file.size / 1000).toFixed(1)} KB`;
}

/**
 * @param {File} file
 * @param {AbortSignal} signal
 */
async function run(file, signal) {
  const info = await (await call("info", signal)).json();
  byId("server").textContent = `${info.version} on ${info.device.name}`;
  // Browsers lack some formats and ignore some orientations, which would misplace the boxes.
  if (previewed !== file) {
    const source = await (await call("inspect?first-frame", signal, file)).json();
    const query = "resize=1400x1400&first-frame&srgb&format=webp&quality=95";
    show("before", await (await call(`process?${query}`, signal, file)).blob());
    byId("before-size").textContent = describe(source, file);
    previewed = file;
  }
  const job = currentJob();
  const { results, metrics } = await (
    await call(`process.json?${queryOf(job)}`, signal, file)
  ).json();
  const bytes = Uint8Array.from(atob(results[0].image.encoded), (byte) => byte.charCodeAt(0));
  const result = new Blob([bytes], { type: `image/${job.format}` });
  show("after", result);
  Object.assign(byId("download"), { href: byId("after").src, download: `result.${job.format}` });
  byId("after-size").textContent = describe(results[0], result);
  showMetrics(metrics, info);
}

function showCode() {
  byId("code").value = CODE[byId("language").value](currentJob());
  byId("copy").textContent = "Copy";
}

function refresh() {
  outline();
  showCode();
  running.abort();
  running = new AbortController();
  const { signal } = running;
  clearTimeout(timer);
  byId("results").ariaBusy = "true";
  timer = setTimeout(async () => {
    if (!picture) return;
    const failure = await run(picture, signal).catch((error) => error.message);
    if (signal.aborted) return;
    byId("error").textContent = failure ?? "";
    // An old result beside new boxes would look as if they had been hidden.
    byId("result").hidden = Boolean(failure);
    byId("results").ariaBusy = "false";
  }, TYPING_PAUSE_MS);
}

/** @param {File | undefined} file */
function open(file) {
  if (!file) return;
  picture = file;
  byId("boxes").replaceChildren();
  byId("before").removeAttribute("src");
  byId("before-size").textContent = "";
  refresh();
}

async function openSample() {
  open(new File([await (await fetch("sample.jpg")).blob()], "sample.jpg"));
}

async function copyCode() {
  byId("code").select();
  // Only a secure page has a clipboard. Elsewhere the text is now selected.
  await navigator.clipboard?.writeText(byId("code").value);
  byId("copy").textContent = navigator.clipboard ? "Copied" : "Selected";
}

byId("controls").oninput = refresh;
byId("controls").onsubmit = (event) => event.preventDefault();
byId("file").onchange = () => open(byId("file").files?.[0]);
byId("sample").onclick = openSample;
byId("language").onchange = showCode;
byId("copy").onclick = copyCode;
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  open(event.dataTransfer?.files[0]);
};
setUpSteps();
openSample();
