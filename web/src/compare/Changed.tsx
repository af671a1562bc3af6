// The pictures that B fixed or broke, or the cases whose Dice it raised or lowered.
import { useState } from "react";
import { runUrl } from "../api/client";
import type { Schemas } from "../api/types";
import { formatCount } from "../format";
import { changedAddress } from "../shell/address";

type Example = Schemas["ChangedExample"];

interface Props {
  kind: "fixed" | "broken";
  paired: Schemas["Paired"];
  b: Schemas["ComparedSide"];
}

const WORDS = {
  accuracy: {
    fixed: ["Fixed", "wrong in A, right in B"],
    broken: ["Broken", "right in A, wrong in B"],
  },
  macro_dice: {
    fixed: ["Gained", "a higher Dice in B"],
    broken: ["Lost", "a lower Dice in B"],
  },
};

export function Changed({ kind, paired, b }: Props) {
  const { count, items } = paired[kind];
  const [title, meaning] = WORDS[paired.metric][kind];
  const isCase = paired.metric === "macro_dice";
  const address = ({ index_b: index }: Example) =>
    isCase
      ? changedAddress(`#/runs/${b.run}/cases`, { epoch: b.epoch ?? null, case: index })
      : changedAddress(`#/runs/${b.run}/examples`, {
          split: "validation",
          epoch: b.epoch ?? null,
          example: index,
        });
  return (
    <section aria-label={title}>
      <h3>
        {title}: {formatCount(count)}{" "}
        <small className="muted">
          {meaning}
          {items.length < count && `; the ${items.length} that changed most`}
        </small>
      </h3>
      <ul>
        {items.map((item) => (
          <li key={item.index_b}>
            <a href={address(item)} title={item.source}>
              <Picture
                source={item.source}
                url={runUrl(b.run, `examples/${item.index_b}/image?size=160`)}
              />
              {isCase && (
                <span className="clip source">
                  <bdi>{item.source}</bdi>
                </span>
              )}
              <Answer letter="A" answer={item.a} label={item.label} />{" "}
              <Answer letter="B" answer={item.b} label={item.label} />
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** The scores outlive their data set, and the pictures do not. */
function Picture({ source, url }: { source: string; url: string }) {
  const [gone, setGone] = useState(false);
  if (gone) return <span className="gone muted">{source}</span>;
  return <img src={url} alt={source} loading="lazy" onError={() => setGone(true)} />;
}

function Answer(props: { letter: string; answer: Example["a"]; label: Example["label"] }) {
  const { letter, answer, label } = props;
  const text = typeof answer === "number" ? answer.toFixed(3) : answer;
  return (
    <span className="clip" title={text}>
      <span className="muted">{letter}</span>{" "}
      <span className={label === null ? undefined : answer === label ? "strong" : "muted"}>
        {text}
      </span>
    </span>
  );
}
