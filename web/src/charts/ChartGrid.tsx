// The charts of a page, in sections. One that is off the screen reads and draws nothing.
import { Fragment, type ReactNode, useEffect, useMemo, useState } from "react";
import { formatCount } from "../format";
import { changeView, useAddress } from "../shell/address";
import { useInView } from "../ui/hooks";
import { Empty } from "../ui/states";
import { type ChartPlan, firstCharts, type Section } from "./grouping";
import { useChartView } from "./view";

const CHARTS_AT_ONCE = 60;

interface Props {
  names: string[];
  plan: (names: string[]) => Section[];
  children: (chart: ChartPlan) => ReactNode;
}

export function ChartGrid({ names, plan, children }: Props) {
  const { query } = useAddress();
  const { axis } = useChartView();
  const [words, wide] = [query.get("q")?.toLowerCase() ?? "", query.get("wide")];
  // As text, so that new points do not sort 2,000 names again. No name can hold a NUL.
  const joined = names.join("\0");
  const sections = useMemo(
    () => plan(joined.split("\0").filter((name) => name.toLowerCase().includes(words))),
    [plan, joined, words],
  );

  const [shown, setShown] = useState(CHARTS_AT_ONCE);
  const left = sections.reduce((sum, { charts }) => sum + charts.length, 0) - shown;

  if (!sections.length) {
    return (
      <Empty title="No metric matches">
        <button onClick={() => changeView({ q: null })}>Show all metrics</button>
      </Empty>
    );
  }
  return (
    <>
      {firstCharts(sections, shown).map(({ title, charts }) => (
        <Fragment key={title}>
          {title && <h2 className="clip">{title}</h2>}
          <div className="charts">
            {charts.map((chart) => (
              <ChartCard key={chart.lines[0]?.name} title={chart.title} wide={wide === chart.title}>
                {/* Curves that are held from another axis would be drawn in the wrong place. */}
                <Fragment key={axis}>{children(chart)}</Fragment>
              </ChartCard>
            ))}
          </div>
        </Fragment>
      ))}
      {left > 0 && (
        <More key={shown} left={left} onReach={() => setShown(shown + CHARTS_AT_ONCE)} />
      )}
    </>
  );
}

function More({ left, onReach }: { left: number; onReach: () => void }) {
  const [ref, inView] = useInView();
  useEffect(() => {
    if (inView) onReach();
  }, [inView, onReach]);
  return (
    <p ref={ref} className="muted">
      {formatCount(left)} more
    </p>
  );
}

function ChartCard(props: { title: string; wide: boolean; children: ReactNode }) {
  const { title, wide, children } = props;
  const [ref, inView] = useInView();
  return (
    <figure ref={ref} className={`card chart ${wide ? "wide" : ""}`} aria-label={title}>
      <figcaption>
        <span className="clip" title={title}>
          {title}
        </span>
        <button
          className="link pushed"
          aria-expanded={wide}
          onClick={() => changeView({ wide: wide ? null : title })}
        >
          {wide ? "Shrink" : "Enlarge"}
        </button>
      </figcaption>
      {inView && children}
    </figure>
  );
}
