// Read a run's findings: those that stand first, and of those the gravest.
import { useQuery } from "@tanstack/react-query";
import { allPages, api, unwrap } from "../api/client";

export const useFindings = (id: string) =>
  useQuery({
    queryKey: ["run", id, "findings"],
    queryFn: () =>
      allPages((query) =>
        unwrap(api.GET("/api/v1/runs/{id}/findings", { params: { path: { id }, query } })),
      ),
  });
