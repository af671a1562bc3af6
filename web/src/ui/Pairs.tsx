// Names beside their values.
import { formatSetting } from "../format";

export function Pairs({ pairs }: { pairs: [string, unknown][] }) {
  return (
    <dl className="pairs">
      {pairs.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{formatSetting(value)}</dd>
        </div>
      ))}
    </dl>
  );
}
