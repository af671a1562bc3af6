// How a segmenter's scans were prepared, and what its classes are in the files.
import type { Run } from "../api/types";
import { formatCount, formatValue } from "../format";
import { Pairs } from "../ui/Pairs";
import { useDataset } from "./queries";

export function Scans({ run }: { run: Run }) {
  const { volumes, classes, splits } = useDataset(run).data ?? {};
  if (!volumes || !classes || !splits) return null;
  const facts = {
    Cases: Object.entries(splits).map(([split, count]) => `${formatCount(count)} ${split}`),
    Modalities: volumes.modalities.map(
      ({ name, normalization, window }) =>
        `${name} (${normalization}${window ? `, ${window.join(" to ")}` : ""})`,
    ),
    Spacing: [
      volumes.has_geometry ? `${volumes.spacing.map(formatValue).join(" × ")} mm` : "not known",
    ],
    "Classes (values in the files)": classes.map(
      (name, number) => `${name} (${volumes.label_values[number]?.join(", ") ?? ""})`,
    ),
  };
  return (
    <section className="card padded" aria-label="Scans">
      <h2>Scans</h2>
      <Pairs pairs={Object.entries(facts).map(([name, lines]) => [name, lines.join("\n")])} />
    </section>
  );
}
