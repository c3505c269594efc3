// The list of steps, and the boxes to hide. Their inputs are their only state.
import { byId, make } from "./dom.js";

/**
 * Each operation's fields: a name in the proto, a label, and a first value or the choices.
 * @typedef {[string, string, number | boolean | string[]]} Field
 * @type {Record<string, Field[]>}
 */
const OPERATIONS = {
  resize: [
    ["max_width", "Width", 800],
    ["max_height", "Height", 800],
    ["fit", "Fit", ["inside", "cover", "contain", "outside", "exact"]],
    ["enlarge", "Enlarge", false],
  ],
  crop: [
    ["x", "Left", 0],
    ["y", "Top", 0],
    ["width", "Width", 200],
    ["height", "Height", 200],
  ],
  turn: [
    ["degrees", "Degrees", 90],
    ["mirror", "Mirror", false],
  ],
  gaussian: [["sigma", "Sigma", 5]],
  box: [["size", "Odd size", 9]],
  pixelate: [["cell", "Cell", 12]],
  median: [["size", "Odd size", 5]],
  bilateral: [
    ["size", "Odd size", 9],
    ["sigma_color", "Colour", 50],
    ["sigma_space", "Space", 3],
  ],
  sharpen: [
    ["sigma", "Sigma", 1],
    ["percent", "Percent", 100],
  ],
};

/** @type {Record<string, import("./request.js").Fields>} */
const HIDING = {
  pixelate: { cells: 4 },
  gaussian: { relative_sigma: 0.3 },
  fill: { red: 0, green: 0, blue: 0 },
};

function changed() {
  byId("controls").dispatchEvent(new Event("input"));
}

/**
 * @param {string} list
 * @param {string} title
 * @param {Field[]} fields
 */
function addItem(list, title, fields) {
  const inputs = fields.map(([name, label, first]) => {
    if (Array.isArray(first)) {
      const options = first.map((choice) => make("option", {}, choice));
      return make("label", {}, label, make("select", { name }, ...options));
    }
    const kind =
      typeof first === "boolean"
        ? { type: "checkbox", checked: first }
        : { type: "number", step: "any", value: String(first) };
    return make("label", {}, label, make("input", { name, ...kind }));
  });
  const remove = make("button", { type: "button", ariaLabel: `Remove the ${title}` }, "×");
  const item = make("li", {}, make("b", {}, title), remove, ...inputs);
  remove.addEventListener("click", () => {
    item.remove();
    byId(list === "steps" ? "add-step" : "add-box").focus();
    changed();
  });
  byId(list).append(item);
  changed();
  return item;
}

/** @param {Element} item */
function fieldsOf(item) {
  const inputs = /** @type {NodeListOf<HTMLInputElement>} */ (item.querySelectorAll("[name]"));
  return Object.fromEntries(
    [...inputs].map(({ name, type, value, checked }) => [
      name,
      type === "checkbox" ? checked : type === "number" ? Number(value) : value,
    ]),
  );
}

/** @param {number[]} percents The left, top, width and height. */
function addBox(percents) {
  const labels = ["Left %", "Top %", "Width %", "Height %"];
  return addItem(
    "boxes",
    "box",
    labels.map((label, i) => [label, label, Number(percents[i].toFixed(1))]),
  );
}

function boxes() {
  return [...byId("boxes").children].map((item) =>
    Object.values(fieldsOf(item)).map((percent) => Number((Number(percent) / 100).toFixed(5))),
  );
}

/** @param {number[][]} shown In fractions. */
export function outline(shown = boxes()) {
  const outlines = shown.map((box) => {
    const element = make("div", {});
    const [left, top, width, height] = box.map((fraction) => `${100 * fraction}%`);
    Object.assign(element.style, { left, top, width, height });
    return element;
  });
  byId("outlines").replaceChildren(...outlines);
}

/** @param {PointerEvent} down */
function dragBox(down) {
  if (down.button !== 0 || !down.isPrimary) return;
  const canvas = byId("canvas");
  const area = canvas.getBoundingClientRect();
  /** @param {PointerEvent} event */
  const pointOf = (event) =>
    [(event.clientX - area.left) / area.width, (event.clientY - area.top) / area.height].map(
      (fraction) => Math.min(Math.max(fraction, 0), 1),
    );
  /** @param {PointerEvent} event */
  const boxTo = (event) => {
    const [[x0, y0], [x1, y1]] = [pointOf(down), pointOf(event)];
    return [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
  };
  canvas.setPointerCapture(down.pointerId);
  canvas.onpointermove = (event) => outline([...boxes(), boxTo(event)]);
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
    const box = boxTo(event);
    if (event.type === "pointerup" && Math.min(box[2], box[3]) > 0.005)
      addBox(box.map((f) => 100 * f));
    outline();
  };
}

/** @returns {import("./request.js").Step[]} Hiding comes first, as the boxes lie on the source. */
export function chosenSteps() {
  const steps = [...byId("steps").children].map((item) => ({
    operation: item.firstChild?.textContent ?? "",
    fields: fieldsOf(item),
  }));
  const operation = byId("hiding").value;
  if (boxes().length === 0) return steps;
  return [{ operation, fields: HIDING[operation], boxes: boxes() }, ...steps];
}

export function setUpSteps() {
  /** @param {string} operation */
  const addStep = (operation) => addItem("steps", operation, OPERATIONS[operation]);
  byId("operation").append(
    ...Object.keys(OPERATIONS).map((name) => make("option", { value: name }, name)),
  );
  byId("add-step").onclick = () => addStep(byId("operation").value).querySelector("input")?.focus();
  byId("add-box").onclick = () => addBox([30, 30, 40, 40]).querySelector("input")?.focus();
  byId("canvas").onpointerdown = dragBox;
  addStep("resize");
}
