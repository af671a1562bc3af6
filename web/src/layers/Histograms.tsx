// A tensor's weights and gradients over the run: a histogram for each step, the latest lowest.
import type { CSSProperties } from "react";
import type { Histogram, Run, TensorHistograms } from "../api/types";
import { formatCadence, formatCount, formatTick, plural } from "../format";
import { Loaded } from "../ui/states";
import { hasEnded } from "../ui/status";
import { useHistograms } from "./queries";
import { outline, sharedRange, total } from "./ridges";

export function Histograms({ run, name }: { run: Run; name: string }) {
  return (
    <Loaded query={useHistograms(run, name)} what="the histograms">
      {(found) =>
        found.count ? (
          <div className="halves">
            <Ridges title="Weights" histograms={found.weights} of={found} />
            {found.gradients.length > 0 && (
              <Ridges title="Gradients" histograms={found.gradients} of={found} />
            )}
          </div>
        ) : (
          <p className="notice">{whyNone(run)}</p>
        )
      }
    </Loaded>
  );
}

function whyNone(run: Run) {
  if (!run.spec) return "The script has sent no histograms.";
  const every = run.spec.watch.histogram_every_steps;
  if (!every) return "Histograms are off. Set watch.histogram_every_steps in a fork to have them.";
  const cadence = `They are taken every ${formatCadence(every)}, and at the last.`;
  return `${hasEnded(run) ? "The run ended before its first histograms" : "No histograms yet"}. ${cadence}`;
}

interface RidgesProps {
  title: string;
  histograms: Histogram[];
  of: TensorHistograms;
}

function Ridges({ title, histograms, of: { steps, count, shape } }: RidgesProps) {
  const range = sharedRange(histograms);
  const [from, to] = range;
  const zero = -from / (to - from);
  const size = shape.reduce((product, side) => product * side, 1);
  return (
    <figure className="card padded" aria-label={title}>
      <figcaption className="row">
        <h3>{title}</h3>
        {count > steps.length && (
          <small className="muted pushed">
            {steps.length} of {plural(count, "histogram")}
          </small>
        )}
      </figcaption>
      <table className="ridges" style={{ "--rows": steps.length } as CSSProperties}>
        <tbody>
          {histograms.map((histogram, at) => {
            const { low, high } = histogram;
            const lost = size - total(histogram);
            return (
              <tr key={steps[at]}>
                <th scope="row">{formatCount(steps[at] ?? 0)}</th>
                <td className="ridge">
                  <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true">
                    {zero > 0 && zero < 1 && <line x1={zero} x2={zero} y1={0} y2={1} />}
                    <polyline points={outline(histogram, range).join(" ")} />
                  </svg>
                </td>
                <td>
                  {lost < size && `${formatTick(low)} to ${formatTick(high)} `}
                  {lost > 0 && <span className="lost">{formatCount(lost)} not finite</span>}
                </td>
              </tr>
            );
          })}
        </tbody>
        <tfoot>
          <tr>
            <td>step</td>
            <td>
              <span className="row">
                {formatTick(from)} <span className="pushed">{formatTick(to)}</span>
              </span>
            </td>
            <td>range</td>
          </tr>
        </tfoot>
      </table>
    </figure>
  );
}
