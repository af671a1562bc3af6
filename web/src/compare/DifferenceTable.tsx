// The runs' scores, and only those params that differ. A few runs are columns, and many are rows.
import type { ReactNode } from "react";
import { pointsAt, useIsPointedAt } from "../charts/cursor";
import { Swatch } from "../charts/Legend";
import { FEW_LINES } from "../charts/scene";
import { plural } from "../format";
import { changeView, useAddress } from "../shell/address";
import { byField, type Field, paramField, scoreFields } from "./fields";
import type { Entry } from "./selection";

/** A thousand runs by hundreds of params would freeze the page. */
const MOST_CELLS = 4000;

export function DifferenceTable(props: { entries: Entry[]; params: string[]; metrics: string[] }) {
  const { entries, params, metrics } = props;
  const all = useAddress().query.has("all");
  const listed = all ? params : params.slice(0, Math.ceil(MOST_CELLS / entries.length));
  const runs = entries.map(({ run }) => run);
  const fields = [
    ...metrics.flatMap((name) => scoreFields(runs, name)),
    ...listed.map((name) => paramField(runs, name)),
  ];
  const Layout = entries.length <= FEW_LINES ? RunsAcross : RunsDown;
  return (
    <>
      <div className="card scrolls differences" tabIndex={0} role="group" aria-label="Table">
        <table className="dense" aria-label="Differences">
          <Layout entries={entries} fields={fields} />
        </table>
      </div>
      {!params.length && (
        <p className="muted">
          {entries.length > 1 ? "No param differs." : "Add a run to see which params differ."}
        </p>
      )}
      {listed.length < params.length && (
        <p>
          <button onClick={() => changeView({ all: 1 })}>
            Show {plural(params.length - listed.length, "more param")}
          </button>
        </p>
      )}
    </>
  );
}

function RunName({ entry: { run, label, pen } }: { entry: Entry }) {
  return (
    <a className="run-name" href={`#/runs/${run.id}`} title={label}>
      <Swatch pen={pen} />
      <span className="clip">{label}</span>
    </a>
  );
}

function RunsAcross({ entries, fields }: { entries: Entry[]; fields: Field[] }) {
  return (
    <>
      <thead>
        <tr>
          <th>Score or param</th>
          {entries.map((entry) => (
            <th key={entry.run.id} {...pointsAt(entry.run.id)}>
              <RunName entry={entry} />
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {fields.map(({ key, name, detail, texts }) => (
          <tr key={key} className={detail ? "score" : "setting"}>
            <th scope="row">
              <span className="clip" title={name}>
                {name} <span className="muted">{detail}</span>
              </span>
            </th>
            {texts.map((text, n) => (
              <Cell key={n} text={text} />
            ))}
          </tr>
        ))}
      </tbody>
    </>
  );
}

function RunsDown({ entries, fields }: { entries: Entry[]; fields: Field[] }) {
  const sort = useAddress().query.get("sort") ?? "";
  const by = fields.find(({ key }) => key === sort.replace(/^-/, ""));
  const descending = sort.startsWith("-");
  const rows = [...entries.entries()];
  if (by) rows.sort(([a], [b]) => byField(by, descending ? -1 : 1)(a, b));
  const next = (key: string) => (key !== by?.key ? key : descending ? null : `-${key}`);
  const kind = ({ detail }: Field) => (detail ? "score number" : "setting");
  return (
    <>
      <thead>
        <tr>
          <th>Run</th>
          {fields.map((field) => (
            <th
              key={field.key}
              className={kind(field)}
              aria-sort={field !== by ? undefined : descending ? "descending" : "ascending"}
            >
              <button title={field.name} onClick={() => changeView({ sort: next(field.key) })}>
                <small>{field.detail}</small> <span className="clip">{field.name}</span>
              </button>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(([n, entry]) => (
          <RunRow key={entry.run.id} entry={entry}>
            {fields.map((field) => (
              <Cell key={field.key} text={field.texts[n]} className={kind(field)} />
            ))}
          </RunRow>
        ))}
      </tbody>
    </>
  );
}

function RunRow({ entry, children }: { entry: Entry; children: ReactNode }) {
  const { id } = entry.run;
  return (
    <tr className={useIsPointedAt(id) ? "pointed" : undefined} {...pointsAt(id)}>
      <th scope="row">
        <RunName entry={entry} />
      </th>
      {children}
    </tr>
  );
}

function Cell({ text, className }: { text?: string; className?: string }) {
  return (
    <td className={className} title={text}>
      {text}
    </td>
  );
}
