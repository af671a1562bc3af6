// Name, find and describe the versions of data sets.
import type { Dataset, Schemas } from "../api/types";
import { formatCount, plural } from "../format";

export type Split = Schemas["Example"]["split"];
type Version = Pick<Dataset, "name" | "version">;

const SPLITS: Split[] = ["train", "validation", "test"];

export const addressOf = ({ name, version }: Version) => `${name}@${version}`;

export const pageAt = (address: string) =>
  `#/datasets/${encodeURIComponent(address).replace("%40", "@")}`;

export const pageOf = (version: Version) => pageAt(addressOf(version));

/** A bare name is its newest version, which the server lists first. */
export const findVersion = (datasets: Dataset[], wanted: string) =>
  datasets.find((dataset) => dataset.name === wanted || addressOf(dataset) === wanted);

export const splitsOf = ({ splits }: Dataset) => SPLITS.filter((split) => splits[split]);

export const countOf = ({ splits }: Dataset) => Object.values(splits).reduce((a, b) => a + b, 0);

export function describeContents(dataset: Dataset) {
  const [count, classes] = [countOf(dataset), dataset.classes.length];
  return dataset.volumes
    ? `${plural(count, "scan")} with ${plural(classes - 1, "structure")}`
    : `${plural(count, "picture")} in ${formatCount(classes)} classes`;
}

export const trainingOn = (version: Version) =>
  `#/new?dataset=${encodeURIComponent(addressOf(version))}`;

/** Such pictures are shown as their pixels, and not blurred. */
export const isTiny = ({ median_size: sides, volumes }: Dataset) =>
  !volumes && Math.max(...(sides ?? [])) <= 32;
