// Short names for the API's generated types.
import type { components } from "./schema";

type Schemas = components["schemas"];

export type Attempt = Schemas["Attempt"];
export type Checkpoint = Schemas["Checkpoint"];
export type Confusion = Schemas["Confusion"];
export type Dataset = Schemas["Dataset"];
export type Layer = "image" | "truth" | "prediction" | "errors";
export type MetricsEvent = Schemas["MetricsEvent"];
export type Plane = "axial" | "coronal" | "sagittal";
export type Problem = Schemas["Problem"];
export type Run = Schemas["Run"];
export type RunBrief = Schemas["RunBrief"];
export type RunState = Run["state"];
export type ScoredCase = Schemas["ScoredCase"];
export type Series = Schemas["Series"];
export type WeightStats = Schemas["WeightStats"];
export type Worker = Schemas["Worker"];
