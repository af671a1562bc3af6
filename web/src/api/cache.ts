// The cache of replies, and how it recovers from failures.
import { QueryCache, QueryClient } from "@tanstack/react-query";
import { Refusal } from "./client";

const RETRY_MS = 2000;

/** For `refetchInterval`. A read that failed is tried again, unless it was refused. */
export const every =
  (milliseconds: number | false) =>
  ({ state }: { state: { error: Error | null } }) =>
    state.error instanceof Refusal ? false : state.error ? RETRY_MS : milliseconds;

export const SESSION = ["session"];

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error) => {
      const signedOut = error instanceof Refusal && error.status === 401;
      if (signedOut) void cache.invalidateQueries({ queryKey: SESSION });
    },
  }),
  defaultOptions: {
    // A server on this machine answers even while the browser believes that it is offline.
    queries: { networkMode: "always", retry: false, refetchInterval: every(false), gcTime: 60_000 },
    mutations: { networkMode: "always", onSettled: () => void cache.invalidateQueries() },
  },
});
