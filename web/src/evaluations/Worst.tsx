// What an evaluation did worst on: the pictures of one cell, or a segmenter's cases.
import { formatDice } from "../cases/CaseTable";
import { type Cell, countOf, describe, type Tally } from "../confusion/cells";
import { pictureUrl, useDatasets } from "../datasets/queries";
import { findVersion } from "../datasets/versions";
import { Loaded } from "../ui/states";
import { type Evaluation, useWorst } from "./queries";

export function WorstPictures(props: { evaluation: Evaluation; tally: Tally; cell: Cell }) {
  const { evaluation, tally, cell } = props;
  const [label, prediction] = [tally.classes[cell.truth], tally.classes[cell.guess]];
  // The results outlive their data set, whose names then stand in for its pictures.
  const dataset = findVersion(useDatasets().data ?? [], evaluation.dataset);
  return (
    <section className="card padded stack" aria-label="Chosen cell">
      <h2>{describe(tally, cell)}</h2>
      <Loaded query={useWorst(evaluation, { sort: "loss", label, prediction })} what="the pictures">
        {(examples) => (
          <>
            <ul className="hardest">
              {examples.map(({ index, source }) => (
                <li key={index} title={source}>
                  {dataset ? (
                    <a href={pictureUrl(dataset, index)} target="_blank">
                      <img src={pictureUrl(dataset, index, { size: "192" })} alt={source} />
                    </a>
                  ) : (
                    source
                  )}
                </li>
              ))}
            </ul>
            {countOf(tally, cell) > examples.length && (
              <small className="muted">The {examples.length} with the highest loss.</small>
            )}
          </>
        )}
      </Loaded>
    </section>
  );
}

export function WorstCases({ evaluation }: { evaluation: Evaluation }) {
  return (
    <Loaded query={useWorst(evaluation, { sort: "dice" })} what="the cases">
      {(cases) => (
        <div className="card">
          <table aria-label="Worst cases" className="dense">
            <thead>
              <tr>
                <th>Worst cases</th>
                <th className="number">Dice</th>
              </tr>
            </thead>
            <tbody>
              {cases.map((one) => (
                <tr key={one.index}>
                  <th scope="row" className="wraps">
                    {one.source}
                  </th>
                  <td className="number">{"dice" in one && formatDice(one.dice)}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </Loaded>
  );
}
