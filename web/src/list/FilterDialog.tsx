// Add a condition to the filter from menus, with no need to know its syntax.
import { useId, useState } from "react";
import { NumberInput } from "../form/NumberInput";
import { plural } from "../format";
import { Dialog } from "../ui/Dialog";
import {
  holds,
  type Operator,
  OPERATORS,
  operatorsFor,
  takesNumber,
  takesValue,
  writeClause,
} from "./clauses";
import { KeyFinder, KeyName, Statistic } from "./KeyFinder";
import { type Key, writeKey } from "./keys";
import { addClause, type Scope } from "./search";
import { useValues } from "./vocabulary";

interface Condition {
  key: Key;
  operator: Operator;
  value: string;
}

export function FilterDialog({ scope, onClose }: { scope: Scope; onClose: () => void }) {
  const [condition, setCondition] = useState<Condition | null>(null);
  const clause =
    condition && writeClause(condition.key, condition.operator, condition.value.trim());
  return (
    <Dialog
      title="Show only runs whose…"
      confirm="Apply filter"
      status={{ isPending: !clause, error: null }}
      onConfirm={() => {
        if (clause) addClause(clause);
        onClose();
      }}
      onClose={onClose}
    >
      {condition ? (
        <ConditionFields scope={scope} condition={condition} onChange={setCondition} />
      ) : (
        <KeyFinder
          scope={scope}
          onPick={(key) => setCondition({ key, operator: operatorsFor(key)[0], value: "" })}
        />
      )}
    </Dialog>
  );
}

interface FieldsProps {
  scope: Scope;
  condition: Condition;
  onChange: (condition: Condition | null) => void;
}

function ConditionFields({ scope, condition, onChange }: FieldsProps) {
  const { key, operator, value } = condition;
  const [kind, suggestions] = [holds(key), useId()];
  const Input = takesNumber(key, operator) ? NumberInput : "input";
  return (
    <>
      <div className="key-row">
        <KeyName of={key} />
        <span className="row pushed">
          <Statistic of={key} onChange={(key) => onChange({ ...condition, key })} />
          <button type="button" onClick={() => onChange(null)}>
            Change
          </button>
        </span>
      </div>
      <div className="key-row">
        <select
          aria-label="Comparison"
          value={operator}
          onChange={({ target }) => onChange({ ...condition, operator: target.value as Operator })}
        >
          {operatorsFor(key).map((option) => (
            <option key={option} value={option}>
              {kind !== "date" ? OPERATORS[option] : option === "<" ? "is before" : "is from"}
            </option>
          ))}
        </select>
        {takesValue(operator) && (
          <Input
            {...(kind === "date" && { type: "datetime-local", required: true })}
            aria-label="Value"
            autoFocus
            autoComplete="off"
            list={suggestions}
            value={value}
            onChange={({ target }) => onChange({ ...condition, value: target.value })}
          />
        )}
      </div>
      {(kind === "text" || kind === "either") && (
        <Suggestions id={suggestions} scope={scope} of={key} />
      )}
    </>
  );
}

function Suggestions({ id, scope, of }: { id: string; scope: Scope; of: Key }) {
  const values = useValues(scope, writeKey(of));
  const commonest = values.slice(0, 5).map(({ value }) => value.slice(0, 40));
  return (
    <>
      <datalist id={id}>
        {values.map(({ value, run_count: runs }) => (
          <option key={value} value={value} label={plural(runs, "run")} />
        ))}
      </datalist>
      <p className="muted">{commonest.some(Boolean) && `Commonest: ${commonest.join(", ")}`}</p>
    </>
  );
}
