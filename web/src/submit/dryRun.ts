// Ask the server what it would make of the form: its defaults, and what is wrong.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { api, Refusal, unwrap } from "../api/client";
import type { Schemas } from "../api/types";
import type { Field } from "../form/fields";
import { placeErrors, requestOf, type Texts } from "../form/request";
import { DATASET } from "./draft";

interface Verdict {
  plan?: Schemas["DryRun"];
  refusal?: Refusal;
}

const RETRIES = 3;

/** A refused form is tried again without its faulty fields, so that the rest show true defaults. */
async function judge(fields: Field[], texts: Texts, retries: number): Promise<Verdict> {
  const { body } = requestOf(fields, texts);
  try {
    const params = { query: { dry_run: true } };
    return { plan: await unwrap(api.POST("/api/v1/runs", { params, body })) };
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    const faulty = Object.keys(placeErrors(refusal, fields, texts).placed);
    // An empty field at fault is one that the rest of its section needs.
    const dropped = faulty.map((path) => (texts[path] ? path : path.replace(/\.\w+$/, "")));
    const kept = fields.filter(({ path }) => !dropped.some((d) => `${path}.`.startsWith(`${d}.`)));
    const hopeful = retries && faulty.length && kept.some(({ path }) => path === DATASET);
    return { plan: hopeful ? (await judge(kept, texts, retries - 1)).plan : undefined, refusal };
  }
}

export const useDryRun = (fields: Field[], texts: Texts) =>
  useQuery({
    queryKey: ["dry run", requestOf(fields, texts).body],
    queryFn: () => judge(fields, texts, RETRIES),
    placeholderData: keepPreviousData,
    // A 409 is a data set that is still importing.
    refetchInterval: (query) => every(query.state.data?.refusal?.status === 409 && 2000)(query),
  });
