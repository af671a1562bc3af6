// The tags that people put on a run, as against those that its tracker keeps there.
import type { RunBrief } from "../api/types";

export const tagsOf = ({ tags }: RunBrief) =>
  Object.entries(tags).filter(([name]) => !/^(mlflow|git|import)\.|^command$/.test(name));

export const describeTag = ([name, value]: [string, string]) =>
  value ? `${name}: ${value.slice(0, 200)}` : name;
