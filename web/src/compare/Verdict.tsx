// Of two runs: whether B is better than A on the same examples, how surely, and where they differ.
import type { Schemas } from "../api/types";
import { Swatch } from "../charts/Legend";
import { changeView, useAddress } from "../shell/address";
import "../styles/verdict.css";
import { Sentence } from "../ui/Sentence";
import { Loaded } from "../ui/states";
import { Changed } from "./Changed";
import { useComparison } from "./queries";
import { type Entry, useSelection } from "./selection";

const [FEW, MANY] = [6, 120];

export function Verdict({ a, b }: { a: Entry; b: Entry }) {
  const { swap } = useSelection();
  const open = useAddress().query.has("examples");
  const comparison = useComparison(a.run, b.run, open ? MANY : FEW);
  const { data } = comparison;
  return (
    <section className="card padded stack" aria-label="Verdict">
      <div className="row toolbar">
        <Side letter="A" entry={a} side={data?.a} />
        <Side letter="B" entry={b} side={data?.b} />
        <button className="pushed" onClick={() => swap(a.run.id, b.run.id)}>
          Swap A and B
        </button>
      </div>
      <Loaded query={comparison} what="the verdict">
        {({ outcome, verdict, paired, warnings, ...sides }) => (
          <>
            <div className={`outcome ${outcome}`}>
              <div>
                <h2>{headline(outcome, a.label, b.label)}</h2>
                <p>
                  <Sentence text={verdict} />
                </p>
              </div>
              {paired?.interval && <IntervalBar paired={paired} interval={paired.interval} />}
            </div>
            {warnings.map((warning) => (
              <p key={warning} className="notice warning">
                <Sentence text={warning} />
              </p>
            ))}
            {paired && paired.fixed.count + paired.broken.count > 0 && (
              <>
                <div className="changes">
                  <Changed kind="fixed" paired={paired} b={sides.b} />
                  <Changed kind="broken" paired={paired} b={sides.b} />
                </div>
                <div className="row">
                  <small className="muted">
                    This allows for luck in the choice of examples, but not for luck in the seeds.
                  </small>
                  {Math.max(paired.fixed.count, paired.broken.count) > FEW && (
                    <button
                      className="link pushed"
                      aria-expanded={open}
                      onClick={() => changeView({ examples: open ? null : 1 })}
                    >
                      {open ? "Show fewer" : "Show more"}
                    </button>
                  )}
                </div>
              </>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

const headline = (outcome: Schemas["Comparison"]["outcome"], a: string, b: string) =>
  ({
    better: `“${b}” scores clearly higher`,
    worse: `“${a}” scores clearly higher`,
    unclear: "No clear winner",
    declined: "No verdict for these two",
  })[outcome];

function Side(props: { letter: string; entry: Entry; side?: Schemas["ComparedSide"] }) {
  const { letter, entry, side } = props;
  return (
    <span className="run-name">
      <b>{letter}</b> <Swatch pen={entry.pen} /> <span className="clip">{entry.label}</span>{" "}
      {side?.epoch && <span className="muted">epoch {side.epoch}</span>}
    </span>
  );
}

/** Zero is in the middle, so a bar that lies to one side is a clear result. */
function IntervalBar(props: { paired: Schemas["Paired"]; interval: Schemas["Interval"] }) {
  const { low, high } = props.interval;
  const reach = 1.15 * Math.max(-low, high) || 1;
  const at = (difference: number) => `${50 + (50 * difference) / reach}%`;
  return (
    <svg className="interval" role="img" aria-label="The interval of B less A, against zero">
      <line className="rule" x1="0" x2="100%" y1="14" y2="14" />
      <line className="zero" x1="50%" x2="50%" y1="2" y2="26" />
      <line className="span" x1={at(low)} x2={at(high)} y1="14" y2="14" />
      <circle cx={at(props.paired.difference)} cy="14" r="5" />
      <text y="40">← A is better</text>
      <text x="50%" y="40" textAnchor="middle">
        0
      </text>
      <text x="100%" y="40" textAnchor="end">
        B is better →
      </text>
    </svg>
  );
}
