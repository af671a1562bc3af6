// Short names for the API's generated types.
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
type WeightStatsQuery = NonNullable<
  paths["/api/v1/runs/{id}/weight-stats"]["get"]["parameters"]["query"]
>;

export type Attempt = Schemas["Attempt"];
export type Checkpoint = Schemas["Checkpoint"];
export type Confusion = Schemas["Confusion"];
export type Dataset = Schemas["Dataset"];
export type Finding = Schemas["Finding"];
export type FindingBrief = Schemas["FindingBrief"];
export type Histogram = Schemas["Histogram"];
export type Layer = "image" | "truth" | "prediction" | "errors";
export type MetricsEvent = Schemas["MetricsEvent"];
export type Plane = "axial" | "coronal" | "sagittal";
export type Problem = Schemas["Problem"];
export type Run = Schemas["Run"];
export type RunBrief = Schemas["RunBrief"];
export type RunState = Run["state"];
export type ScoredCase = Schemas["ScoredCase"];
export type Series = Schemas["Series"];
export type StatisticKey = NonNullable<WeightStatsQuery["statistic"]>[number];
export type TensorHistograms = Schemas["TensorHistograms"];
export type WeightStats = Schemas["WeightStats"];
export type Worker = Schemas["Worker"];
