// A curve the size of a word. Non-finite values are ticks along its top.

const [WIDTH, HEIGHT] = [84, 22];

interface Props {
  steps: number[];
  values: (number | string)[];
}

export function Sparkline({ steps, values }: Props) {
  const finite = values.map(Number).filter(Number.isFinite);
  const [low, high] = [Math.min(...finite) / 2, Math.max(...finite) / 2]; // halved: no overflow
  const [first = 0, last = 0] = [steps[0], steps.at(-1)];
  const share = (part: number, whole: number) => (whole ? part / whole : 0.5);
  let [curve, ticks, joined] = ["", "", false];
  steps.forEach((step, index) => {
    const value = Number(values[index]);
    const x = (2 + share(step - first, last - first) * (WIDTH - 4)).toFixed(1);
    const y = (2 + share(high - value / 2, high - low) * (HEIGHT - 4)).toFixed(1);
    if (Number.isFinite(value)) curve += joined ? `L${x} ${y}` : `M${x} ${y}h0`;
    else ticks += `M${x} 1v6`;
    joined = Number.isFinite(value);
  });
  return (
    <svg className="sparkline" width={WIDTH} height={HEIGHT} aria-hidden="true">
      <path d={curve} />
      {ticks && <path className="non-finite" d={ticks} />}
    </svg>
  );
}
