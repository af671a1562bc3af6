// The search that the address holds, and the columns that go with it.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { cache, every } from "../api/cache";
import { api, unwrap } from "../api/client";
import { changeView, type Changes, parseAddress } from "../shell/address";
import { hasEnded, STATES } from "../ui/status";
import { ATTRIBUTES } from "./attributes";
import { chooseColumns } from "./columns";
import { distinct, type Key, quoted, readKeys, withClause } from "./keys";

const SAMPLE = 50;
/** Among thousands of equally common metrics, these words find those that are worth a column. */
const TELLING = ["", "val", "loss"];

export function readSearch(query: URLSearchParams) {
  return {
    q: query.get("q") ?? "",
    filter: query.get("filter") ?? "",
    project: query.get("project"),
    state: STATES.filter((state) => state === query.get("state")),
    trash: query.has("trash"),
    sort: query.get("sort") ?? "",
  };
}

export type Search = ReturnType<typeof readSearch>;
export type Scope = Pick<Search, "project" | "trash">;

/** Any change to the search starts again from the top. */
export const changeSearch = (changes: Changes) => changeView({ ...changes, row: null });

export function addClause(clause: string) {
  const { filter } = readSearch(parseAddress(location.hash).query);
  changeSearch({ filter: withClause(filter, clause) });
}

async function readSample(search: Omit<Search, "sort">) {
  const query = { ...search, fields: "params", limit: SAMPLE };
  const { items: runs } = await unwrap(api.GET("/api/v1/runs", { params: { query } }));
  const filter = `id in (${runs.map(({ id }) => quoted(id)).join(",")})`;
  const pages = await Promise.all(
    (runs.length ? TELLING : []).map((name) => {
      const query = { entity: "metrics", name, filter, trash: search.trash } as const;
      return unwrap(api.GET("/api/v1/search/keys", { params: { query } }));
    }),
  );
  return { runs, metrics: pages.flatMap(({ items }) => items) };
}

const isColumn = ({ entity, name }: Key) => entity !== "attributes" || ATTRIBUTES.has(name);

/** Those that were `chosen`, or else those that suit the search's newest runs. */
export function useColumns({ sort, ...search }: Search, chosen: string | null): Key[] | undefined {
  const queryKey = ["columns", search];
  const usual = useQuery({
    queryKey,
    enabled: chosen === null,
    placeholderData: keepPreviousData,
    queryFn: async () => {
      const { runs, metrics } = await readSample(search);
      const shown = cache.getQueryData<{ columns: Key[] }>(queryKey)?.columns;
      const settled = runs.length === SAMPLE && runs.every(hasEnded);
      // A first run is watched closely, since its metrics have no columns yet.
      const wait = settled ? (false as const) : metrics.length ? 10_000 : 1500;
      return { columns: chooseColumns(runs, metrics, shown), wait };
    },
    refetchInterval: (query) => every(query.state.data?.wait ?? false)(query),
  });
  if (chosen !== null) return distinct(readKeys(chosen).filter(isColumn));
  // If they cannot be read, nor can the rows, whose failure is the one shown.
  const columns = usual.data?.columns ?? (usual.errorUpdateCount ? chooseColumns([], []) : null);
  if (!columns) return undefined;
  const searched = readKeys(`${search.filter} ${sort}`).filter(isColumn);
  return distinct([...columns, ...searched]);
}
