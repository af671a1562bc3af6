// A confusion matrix with few enough classes for every cell to hold its number.
import type { Confusion } from "../api/types";
import { cellText, shade, sum } from "./cells";

export function MatrixTable({ confusion, shares }: { confusion: Confusion; shares: boolean }) {
  const { classes, matrix } = confusion;
  const upright = classes.some((name) => name.length > (classes.length > 5 ? 3 : 9));
  return (
    <div className="scrolls">
      <table
        aria-label="Confusion matrix"
        className={`matrix ${classes.length > 12 ? "small" : ""}`}
      >
        <thead className={upright ? "upright" : ""}>
          <tr>
            <td />
            {classes.map((name) => (
              <th key={name} scope="col" title={name}>
                <span className="clip">{name}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {matrix.map((row, truth) => {
            const [name = "", support] = [classes[truth], sum(row)];
            return (
              <tr key={name}>
                <th scope="row" title={name}>
                  <span className="clip">{name}</span>
                </th>
                {row.map((count, guess) => {
                  const colour = `var(--${truth === guess ? "line-1" : "line-2"})`;
                  const strength = `${(shade(count, support) * 62).toFixed(0)}%`;
                  return (
                    <td
                      key={guess}
                      className={count ? "" : "zero"}
                      style={{
                        background: `color-mix(in srgb, ${colour} ${strength}, var(--page))`,
                      }}
                      title={`${count} of ${support} ${name} taken for ${classes[guess] ?? ""}`}
                    >
                      {cellText(count, support, shares)}
                    </td>
                  );
                })}
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
