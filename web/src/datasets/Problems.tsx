// What the import found wrong, file by file.
import type { Dataset } from "../api/types";
import { plural } from "../format";
import { Sentence } from "../ui/Sentence";
import { Loaded } from "../ui/states";
import { useProblems } from "./queries";

export function Problems({ dataset }: { dataset: Dataset }) {
  const problems = useProblems(dataset);
  return (
    <section className="stack">
      <h2 id="problems" tabIndex={-1}>
        {plural(dataset.problem_count, "problem")}
      </h2>
      <Loaded query={problems} what="the problems">
        {({ pages }) => (
          <div className="card scrolls" tabIndex={0} role="group" aria-labelledby="problems">
            <table className="dense" aria-label="Problems">
              <thead>
                <tr>
                  <th>File</th>
                  <th>Kind</th>
                  <th>What is wrong</th>
                </tr>
              </thead>
              <tbody>
                {pages
                  .flatMap((page) => page.items)
                  .map(({ file, kind, message }, place) => (
                    <tr key={place}>
                      <th scope="row" className="wraps">
                        {file}
                      </th>
                      <td>{kind.replaceAll("_", " ")}</td>
                      <td className="wraps">
                        <Sentence text={message} />
                      </td>
                    </tr>
                  ))}
              </tbody>
            </table>
          </div>
        )}
      </Loaded>
      {problems.hasNextPage && (
        <div className="row">
          <button onClick={() => void problems.fetchNextPage()}>Show more problems</button>
        </div>
      )}
    </section>
  );
}
