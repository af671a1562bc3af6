// Generate the API's types from the server's own description. They are never committed, so they
// cannot go stale; and only `tsc` reads them, so building the bundle needs no Python.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const DESCRIBE = `
import json
from towerwatch_server.app import build_app
print(json.dumps(build_app().openapi()))`;

let description;
try {
  description = execFileSync("python", ["-c", DESCRIBE], { encoding: "utf8", maxBuffer: 2 ** 26 });
} catch {
  console.error("Could not describe the API. Activate the virtual environment and try again.");
  process.exit(1);
}
const types = await openapiTS(JSON.parse(description), { defaultNonNullable: false });
writeFileSync(new URL("../src/api/schema.d.ts", import.meta.url), astToString(types));
