// A slice three times over: bare, under the truth, and under the prediction.
import { usePalette, type Slice } from "./queries";
import { PLANES } from "./view";

interface Props {
  slice: Slice;
  image: string;
  truth: string;
  result?: string;
}

export function Panels({ slice, image, truth, result }: Props) {
  const [left, right] = PLANES[slice.plane].edges;
  const panels = [
    { title: "Image" },
    { title: "Truth", mask: truth },
    { title: slice.result === "errors" ? "Errors" : "Prediction", mask: result, gone: !result },
  ];
  return (
    <div className="panels">
      {panels.map(({ title, mask, gone }, place) => (
        <figure key={place} aria-label={title}>
          <figcaption>{title}</figcaption>
          <div className="slice">
            {gone ? (
              <p>Pruned with its checkpoint</p>
            ) : (
              <img src={image} alt={`${PLANES[slice.plane].label} slice ${slice.position}`} />
            )}
            {mask && <img className="mask" src={mask} alt={`${title} mask`} />}
          </div>
          <small className="edges muted" title="The patient’s sides">
            <span>{left}</span> <span>{right}</span>
          </small>
        </figure>
      ))}
    </div>
  );
}

export function Legend({ classes, errors }: { classes: string[]; errors: boolean }) {
  const palette = usePalette().data;
  if (!palette) return null;
  const entries = classes.map((name, number) => [name, palette.classes[number]]).slice(1);
  if (errors) {
    entries.push(
      ["Missed", palette.missed],
      ["Extra", palette.extra],
      ["Wrong class", palette.confused],
    );
  }
  return (
    <ul className="row swatches" aria-label="Legend">
      {entries.map(([name, colour], place) => (
        <li key={place} title={name} className={place === classes.length - 1 ? "pushed" : ""}>
          <i style={{ background: colour }} /> <span className="clip">{name}</span>
        </li>
      ))}
    </ul>
  );
}
