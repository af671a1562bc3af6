// Read the workers, for the queue's page and for what the forms offer.
import { useQuery } from "@tanstack/react-query";
import { every } from "../api/cache";
import { allPages, api, unwrap } from "../api/client";

export const readWorkers = () =>
  allPages((query) => unwrap(api.GET("/api/v1/workers", { params: { query } })));

export const useWorkers = () =>
  useQuery({ queryKey: ["workers"], queryFn: readWorkers, refetchInterval: every(10_000) });
