// Read a segmenter's cases, their slices, and what explains those.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { allPages, api, unwrap } from "../api/client";
import { dataUrl } from "../api/dataUrl";
import type { Layer, Plane, Run } from "../api/types";

export interface Slice {
  epoch: number;
  index: number;
  plane: Plane;
  position: number;
  modality?: string;
  /** What lies over the last panel, unless the epoch's masks are gone. */
  result?: "prediction" | "errors";
}

export const useCases = (id: string, epoch: number) =>
  useQuery({
    queryKey: ["run", id, "cases", epoch],
    queryFn: async () => ({
      epoch,
      cases: await allPages((page) =>
        unwrap(
          api.GET("/api/v1/runs/{id}/examples", {
            params: { path: { id }, query: { ...page, epoch, sort: "dice" } },
          }),
        ).then(({ items, next }) => ({
          items: items.filter((item) => "worst_slices" in item),
          next,
        })),
      ),
    }),
    placeholderData: keepPreviousData,
  });

export function useDataset({ spec }: Run) {
  const name = spec?.dataset ?? "";
  return useQuery({
    queryKey: ["dataset", name],
    queryFn: () => unwrap(api.GET("/api/v1/datasets/{name}", { params: { path: { name } } })),
  });
}

export const usePalette = () =>
  useQuery({
    queryKey: ["palette"],
    queryFn: () => unwrap(api.GET("/api/v1/palette")),
    staleTime: Infinity,
  });

/** The layers arrive together, so that a mask never lies over another slice's image. */
export const useLayers = (id: string, slice: Slice) =>
  useQuery({
    queryKey: ["run", id, "slice", slice],
    queryFn: async ({ signal }) => {
      const { index, result, ...query } = slice;
      const read = (layer: Layer) =>
        unwrap(
          api.GET("/api/v1/runs/{id}/examples/{index}/image", {
            params: { path: { id, index }, query: { ...query, layer } },
            parseAs: "blob",
            signal,
          }),
        ).then(dataUrl);
      const layers = await Promise.all([read("image"), read("truth"), result && read(result)]);
      return { slice, image: layers[0], truth: layers[1], result: layers[2] };
    },
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
