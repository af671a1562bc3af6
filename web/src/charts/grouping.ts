// Sort a run's series into charts and sections. Training and validation share a chart.

export interface ChartPlan {
  title: string;
  lines: { name: string; label: string }[];
}

export interface Section {
  title: string;
  charts: ChartPlan[];
}

const SPLIT = /^(train|training|val|valid|validation|eval|test)[/_](.+)$/s;
const FIRST = [
  /(^|\/)loss$/,
  /m[ai]cro_dice$/,
  /_loss$/,
  /(^|[/_])acc(uracy)?$/,
  /accuracy|dice|loss/,
  /learning_rate/,
];
const HEADINGS = new Map([
  ["dice", "Dice by class"],
  ["region_dice", "Dice by region"],
]);
export const NATURAL = new Intl.Collator("en", { numeric: true });

function rank(name: string) {
  const index = FIRST.findIndex((pattern) => pattern.test(name));
  return index < 0 ? FIRST.length : index;
}

export function byImportance(a: string, b: string): number {
  return rank(a) - rank(b) || NATURAL.compare(a, b);
}

/** A line keeps its colour from chart to chart. */
export const colourOf = (label: string) =>
  /^(val|eval)/.test(label) ? "line-2" : label === "test" ? "line-3" : "line-1";

function planCharts(names: string[]): ChartPlan[] {
  const charts = new Map<string, ChartPlan>();
  for (const name of names.toSorted()) {
    const [, label = "", title = name] = SPLIT.exec(name) ?? [];
    const taken = charts.get(title)?.lines.some((line) => colourOf(line.label) === colourOf(label));
    // Two lines of one colour could not be told apart, so the second gets its own chart.
    const key = taken ? `\0${name}` : title;
    const chart = charts.get(key) ?? { title: taken ? name : title, lines: [] };
    chart.lines.push({ name, label });
    charts.set(key, chart);
  }
  return [...charts.values()].sort((a, b) => byImportance(a.title, b.title));
}

/** The first section is untitled. Most prefixes earn their own with a second chart. */
export function planSections(names: string[]): Section[] {
  const prefixOf = (chart: ChartPlan) => /^([^/]+)\//.exec(chart.title)?.[1] ?? "";
  const charts = planCharts(names);
  const counts = new Map<string, number>();
  for (const prefix of charts.map(prefixOf)) counts.set(prefix, (counts.get(prefix) ?? 0) + 1);

  const sections = new Map<string, ChartPlan[]>();
  for (const chart of charts) {
    const prefix = prefixOf(chart);
    const title =
      prefix === "system" || HEADINGS.has(prefix) || (counts.get(prefix) ?? 0) > 1 ? prefix : "";
    if (!sections.has(title)) sections.set(title, []);
    sections.get(title)?.push(chart);
  }
  const last = (title: string) => Number(title === "system");
  return [...sections]
    .sort(([a], [b]) => last(a) - last(b) || NATURAL.compare(a, b))
    .map(([title, members]) => ({ title: HEADINGS.get(title) ?? title, charts: members }));
}

/** For lines that are runs: a chart for each series, with validation before its training. */
export const planOverlays = (names: string[]): Section[] =>
  planSections(names).map(({ title, charts }) => ({
    title,
    charts: charts.flatMap(({ lines }) =>
      lines.toReversed().map((line) => ({ title: line.name, lines: [line] })),
    ),
  }));

export function firstCharts(sections: Section[], count: number): Section[] {
  let left = count;
  return sections.flatMap(({ title, charts }) => {
    const kept = charts.slice(0, left);
    left -= kept.length;
    return kept.length ? { title, charts: kept } : [];
  });
}
