// Tell a segmenter's run from a classifier's, and its overall scores from those by class.
import type { Run } from "../api/types";

export const isSegmenter = ({ spec }: Run) => spec?.input.size.length === 3;

/** Scores by class and region, and the share of voxels that are right, which is nearly always 1. */
export const isSegmentersDetail = (metric: string) => /\/(region_)?dice\/|\/accuracy$/.test(metric);

export const isHeadline = (run: Run, metric: string) =>
  metric.startsWith("val/") && !(isSegmenter(run) && isSegmentersDetail(metric));
