// A few buttons, of which one is pressed.

interface Props<Key extends string> {
  label: string;
  options: Record<Key, string>;
  value: Key;
  onChange: (value: Key) => void;
}

/** Options from a table in which each entry has its label. */
export const labelsOf = <Key extends string>(table: Record<Key, { label: string }>) =>
  Object.fromEntries(
    Object.entries<{ label: string }>(table).map(([key, { label }]) => [key, label]),
  ) as Record<Key, string>;

export function Toggles<Key extends string>({ label, options, value, onChange }: Props<Key>) {
  return (
    <span className="toggles" role="group" aria-label={label}>
      {(Object.keys(options) as Key[]).map((key) => (
        <button key={key} aria-pressed={key === value} onClick={() => onChange(key)}>
          {options[key]}
        </button>
      ))}
    </span>
  );
}
