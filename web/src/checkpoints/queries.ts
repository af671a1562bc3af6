// Read a run's kept checkpoints, oldest first.
import { useQuery } from "@tanstack/react-query";
import { allPages, api, unwrap } from "../api/client";

export const useCheckpoints = (id: string) =>
  useQuery({
    queryKey: ["run", id, "checkpoints"],
    queryFn: () =>
      allPages((query) =>
        unwrap(api.GET("/api/v1/runs/{id}/checkpoints", { params: { path: { id }, query } })),
      ),
  });
