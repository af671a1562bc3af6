// One page of a gallery: each picture with its label, its prediction and its loss over the epochs.
import { formatValue } from "../format";
import { changeView } from "../shell/address";
import { LossCurve } from "./LossChart";
import { Picture } from "./Picture";
import { Prediction } from "./Prediction";
import { useTrends, type Example } from "./queries";
import type { Choice } from "./view";

const SIDE = 160;

export function Tiles({ id, items, choice }: { id: string; items: Example[]; choice: Choice }) {
  const indices = items.map(({ index }) => index);
  const trends = useTrends(id, indices).data;
  const [figure, name] =
    choice.sort === "loss" ? (["loss", "loss"] as const) : (["mean_margin", "margin"] as const);
  return items.map((example) => {
    const { index, source, label } = example;
    const trend = trends?.find((one) => one.index === index);
    return (
      <li key={index}>
        <button
          className="tile"
          title={source}
          data-index={index}
          aria-haspopup="dialog"
          onClick={() => changeView({ example: index })}
        >
          <Picture id={id} index={index} side={SIDE} />
          <span className="clip strong">{label}</span> <Prediction {...example} />{" "}
          <span className="tile-loss">
            <span>
              <span className="muted">{name}</span> {formatValue(example[figure])}
            </span>
            {trend && <LossCurve {...trend} />}
          </span>
        </button>
      </li>
    );
  });
}
