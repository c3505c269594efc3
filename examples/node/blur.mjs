// Blurs a file: node blur.mjs HOST:PORT IN OUT
import { readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const proto = fileURLToPath(new URL("../../proto/gridfill/v1/gridfill.proto", import.meta.url));
const { ComputeService } = grpc.loadPackageDefinition(loadSync(proto, { enums: String })).gridfill
  .v1;

/**
 * proto-loader drops a misspelt field without a word, so a blur could be left out. What it keeps of
 * a request is therefore compared with what was asked for.
 * @param {object} asked
 * @param {object | undefined} kept
 * @param {string} path
 */
function refuseDropped(asked, kept, path) {
  for (const [name, value] of Object.entries(asked)) {
    const isMessage = typeof value === "object" && !ArrayBuffer.isView(value);
    const isEmptyList = Array.isArray(value) && value.length === 0;
    if (value && !isEmptyList && kept?.[name] === undefined)
      throw new Error(`${path}.${name} is not a field, or its value is not valid`);
    if (value && isMessage) refuseDropped(value, kept?.[name], `${path}.${name}`);
  }
}

/**
 * @param {InstanceType<typeof ComputeService>} client
 * @param {object} request A ProcessRequest, with its fields in camelCase.
 */
function processImage(client, request) {
  const { requestSerialize, requestDeserialize } = ComputeService.service.Process;
  refuseDropped(request, requestDeserialize(requestSerialize(request)), "request");
  return promisify(client.process.bind(client))(request, { deadline: Date.now() + 120_000 });
}

const [server, input, output] = process.argv.slice(2);
const client = new ComputeService(server, grpc.credentials.createInsecure(), {
  "grpc.max_receive_message_length": -1,
});
const reply = await processImage(client, {
  image: { encoded: await readFile(input) },
  outputs: [{ steps: [{ gaussian: { sigma: 5 } }] }],
});
await writeFile(output, reply.results[0].image.encoded);
client.close();
