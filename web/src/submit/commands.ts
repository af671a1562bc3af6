// The form's request as a spec file and as shell commands.
import { Document, visit } from "yaml";
import type { Schemas } from "../api/types";

type Request = Schemas["NewRun"];

export const quoted = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export function yamlOf({ spec }: Request) {
  // Quoted for old readers of YAML too, to which `no` is false and `1_000` a number.
  const document = new Document(spec, { compat: "yaml-1.1" });
  visit(document, { Seq: (_, list) => void (list.flow = true) });
  return document.toString({ flowCollectionPadding: false, lineWidth: 0 }).trimEnd();
}

/** A spec file holds only the spec. The rest of the request goes into flags. */
export function submitCommand(request: Request, server: string) {
  const flags = Object.entries({ ...request, server }).flatMap(
    ([key, value]: [string, unknown]) => {
      if (key === "spec") return [];
      if (key === "preemptible") return value ? [] : ["--not-preemptible"];
      if (key !== "tags") return [`--${key} ${quoted(String(value))}`];
      return Object.entries(request.tags ?? {}).map((tag) => `--tag ${quoted(tag.join("="))}`);
    },
  );
  return ["towerwatch submit run.yaml", ...flags].join(" \\\n  ");
}

export const BEARER = '--oauth2-bearer "$TOWERWATCH_TOKEN"';

export const curlCommand = (request: Request, server: string, withToken: boolean) =>
  [
    `curl ${quoted(`${server}/api/v1/runs`)}`,
    ...(withToken ? [BEARER] : []),
    "-H 'Content-Type: application/json'",
    `-d ${quoted(JSON.stringify(request))}`,
  ].join(" \\\n  ");
