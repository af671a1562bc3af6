// A slice three times over: bare, under the truth, and under the prediction.
import { usePalette, type Slice } from "./queries";
import { PLANES } from "./view";

interface Props {
  slice: Slice;
  image: string;
  truth: string;
  result?: string;
  opacity: number;
}

export function Panels({ slice, image, truth, result, opacity }: Props) {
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
            {mask && <img className="mask" src={mask} style={{ opacity }} alt={`${title} mask`} />}
          </div>
          <small className="edges muted" title="The patient’s sides">
            <span>‹ {left}</span> <span>{right} ›</span>
          </small>
        </figure>
      ))}
    </div>
  );
}

export function Legend({ classes, errors }: { classes: string[]; errors: boolean }) {
  const palette = usePalette().data;
  if (!palette) return null;
  const { missed, extra, confused } = palette;
  return (
    <div className="row toolbar legends">
      <Swatches label="Legend" names={classes.slice(1)} colours={palette.classes.slice(1)} />
      {errors && (
        <Swatches
          label="Kinds of error"
          names={["Missed", "Extra", "Wrong class"]}
          colours={[missed, extra, confused]}
        />
      )}
    </div>
  );
}

function Swatches({
  label,
  names,
  colours,
}: {
  label: string;
  names: string[];
  colours: string[];
}) {
  return (
    <ul className="row swatches" aria-label={label}>
      {names.map((name, place) => (
        <li key={name} title={name}>
          <i style={{ background: colours[place] }} /> <span className="clip">{name}</span>
        </li>
      ))}
    </ul>
  );
}
