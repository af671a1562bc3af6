// A finding's name and severity, alike in the list of runs and on a run's page.
import type { FindingBrief, RunBrief } from "../api/types";

export const TITLES: Record<FindingBrief["kind"], string> = {
  non_finite: "Not finite",
  diverging: "Diverging",
  vanishing_gradients: "Vanishing gradients",
  dead_units: "Dead units",
  not_learning: "Not learning",
  overfitting: "Overfitting",
  ignored_class: "Ignored class",
  suspect_labels: "Suspect labels",
  input_bound: "Waiting for input",
};

/** Each severity has its own shape, so that none is told by colour alone. */
const SHAPES: Record<FindingBrief["severity"], string> = {
  info: "M6 5.2v5M6 2.2v.1",
  warning: "M6 1.5L11 10.3H1z",
  error: "M6 1.2L10.8 6 6 10.8 1.2 6zM6 5.9v.2",
};

export function FindingBadge({ kind, severity }: FindingBrief) {
  return (
    <span className={`badge ${severity}`}>
      <svg viewBox="0 0 12 12" role="img" aria-label={severity}>
        <path d={SHAPES[severity]} />
      </svg>
      {TITLES[kind]}
    </span>
  );
}

/** The gravest finding that stands, and how many more there are. */
export function FindingsMark({ run }: { run: RunBrief }) {
  const [gravest, ...others] = run.findings;
  if (!gravest) return null;
  const all = run.findings.map(({ kind, severity }) => `${TITLES[kind]} (${severity})`);
  return (
    <a className="findings-mark" href={`#/runs/${run.id}`} title={all.join(", ")}>
      <FindingBadge {...gravest} /> {others.length > 0 && <small>+{others.length}</small>}
    </a>
  );
}
