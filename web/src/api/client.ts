// Call the server, and turn every failure into a sentence that a person can act on.
import createClient from "openapi-fetch";
import type { paths } from "./schema";
import type { Problem } from "./types";

/** The page's own folder, so that everything works behind a path prefix. */
export const SERVER = new URL(".", document.baseURI).href.slice(0, -1);

export const api = createClient<paths>({ baseUrl: SERVER });

export const runUrl = (id: string, rest: string) => `${SERVER}/api/v1/runs/${id}/${rest}`;

export const ofRun = (id: string) => ({ params: { path: { id } } });

// Not `randomUUID`, which a page served over plain HTTP lacks.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Makes headers under which the same body creates one thing, however often it is sent. */
export function onceEach() {
  const keys = new Map<string, string>();
  return (body: object) => {
    const text = JSON.stringify(body);
    const key = keys.get(text) ?? randomKey();
    keys.set(text, key);
    return { "Idempotency-Key": key };
  };
}

/** The server understood and said no, so asking again will not help. */
export class Refusal extends Error {
  readonly errors: NonNullable<Problem["errors"]>;

  constructor(
    readonly status: number,
    problem: Partial<Problem>,
  ) {
    super(problem.detail ?? `The server refused the request (${status}).`);
    this.errors = problem.errors ?? [];
  }
}

export class Unreachable extends Error {
  constructor() {
    super("The server is not answering. Check that it is running.");
  }
}

export function unreachable(): never {
  throw new Unreachable();
}

const DISK_FULL = 507;

export function failure(status: number, body: unknown): Error {
  if (status >= 502 && status <= 504) return new Unreachable();
  if (status >= 500 && status !== DISK_FULL)
    return new Error(`The server failed (${status}). Its output says why.`);
  return new Refusal(status, typeof body === "object" && body ? body : {});
}

export async function unwrap<Data>(
  call: Promise<{ data?: Data; error?: unknown; response: Response }>,
): Promise<Data> {
  const { data, error, response } = await call.catch(unreachable);
  if (!response.ok) throw failure(response.status, error);
  return data as Data;
}

/** A `Range` of a file, and where in the file it starts. */
export async function readRange(url: string, range: string) {
  const reply = await fetch(url, { headers: { Range: range }, cache: "no-store" }).catch(
    unreachable,
  );
  if (!reply.ok) throw failure(reply.status, await reply.json().catch(() => null));
  const start = Number(/\d+/.exec(reply.headers.get("Content-Range") ?? "")?.[0] ?? 0);
  return { start, bytes: new Uint8Array(await reply.arrayBuffer().catch(unreachable)) };
}

export async function allPages<Item>(
  read: (query: {
    limit: number;
    cursor: string | null;
  }) => Promise<{ items: Item[]; next: string | null }>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page: Awaited<ReturnType<typeof read>> = await read({ limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}
