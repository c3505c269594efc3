// A request, as a query and as code to copy.

/**
 * @typedef {Record<string, number | string | boolean>} Fields By their names in the proto.
 * @typedef {{operation: string, fields: Fields, boxes?: number[][]}} Step Boxes are in fractions.
 * @typedef {{name: string, steps: Step[], format: string, quality: string, hasToken: boolean}} Job
 */

/** @param {Job} job */
function wordsOf(job) {
  const words = job.steps.flatMap(({ operation, fields, boxes = [] }) => [
    [
      operation,
      Object.entries(fields)
        .map(([name, value]) => `${name}=${value}`)
        .join(","),
    ],
    ...boxes.map((box) => ["relative-region", box.join(",")]),
  ]);
  return job.quality ? [...words, ["quality", job.quality]] : words;
}

/** @param {Job} job */
export function queryOf(job) {
  return [...wordsOf(job), ["format", job.format]].map((word) => word.join("=")).join("&");
}

/** @param {string} text */
function forShell(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** @param {Fields[string] | number[][]} value */
function forPython(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  return JSON.stringify(value);
}

/** @type {Record<string, (job: Job) => string>} */
export const CODE = {
  curl(job) {
    const url = new URL(`process?${queryOf(job)}`, location.href).href;
    const token = job.hasToken ? ' -H "Authorization: Bearer $TOKEN"' : "";
    const file = forShell(`@./${job.name}`);
    return `curl --fail${token} --data-binary ${file} -o result.${job.format} \\\n  ${forShell(url)}`;
  },
  command(job) {
    const options = wordsOf(job).map(([name, value]) => `--${name} ${forShell(value)}`);
    if (job.hasToken) options.push("--token-file token");
    const start = `gridfill process ${forShell(`./${job.name}`)} result.${job.format}`;
    return [start, ...options].join(" \\\n  ");
  },
  python(job) {
    const steps = job.steps.map(({ operation, fields, boxes }) => {
      const given = Object.entries(fields).map(([name, value]) => `${name}=${forPython(value)}`);
      if (boxes) given.push(`regions=Regions(${forPython(boxes)}, box_format="ltwhn")`);
      return `steps = steps.step("${operation}", ${given.join(", ")})`;
    });
    const output = `"result.${job.format}"${job.quality ? `, quality=${job.quality}` : ""}`;
    const token = job.hasToken ? 'token=open("token").read()' : "";
    return [
      "from gridfill import Client, Regions, Steps",
      "steps = Steps()",
      ...steps,
      `Client(${token}).process(${forPython(job.name)}, steps.output(${output}))`,
    ].join("\n");
  },
};
