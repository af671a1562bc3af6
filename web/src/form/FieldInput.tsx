// One field of a form: its label, its control, what it means and what is wrong with it.
import { type ComponentProps, useEffect, useId, useRef } from "react";
import { Sentence } from "../ui/Sentence";
import "../styles/forms.css";

interface Option {
  value: string;
  label?: string;
}

export interface FieldProps {
  name: string;
  label: string;
  value: string;
  onChange: (text: string) => void;
  description?: string;
  error?: string;
  /** What holds while it is empty. A choice without one cannot be emptied. */
  placeholder?: string;
  options?: Option[];
  /** The options only suggest, and any text will do. */
  open?: boolean;
  multiline?: boolean;
}

export function FieldInput(props: FieldProps) {
  const { name, label, value, onChange, description, error, placeholder, options = [] } = props;
  const id = useId();
  const common = { id, name, "aria-invalid": Boolean(error), "aria-describedby": `${id}-note` };
  const listed = options.map((option) => (
    <option key={option.value} value={option.value}>
      {option.label ?? option.value}
    </option>
  ));
  return (
    <div className={`form-field ${value ? "filled" : ""}`}>
      <label htmlFor={id}>{label}</label>
      {props.options && !props.open ? (
        <select {...common} value={value} onChange={({ target }) => onChange(target.value)}>
          {placeholder !== undefined && <option value="">{placeholder}</option>}
          {value && !options.some((option) => option.value === value) && <option>{value}</option>}
          {listed}
        </select>
      ) : (
        <>
          <TextBox
            {...common}
            as={props.multiline ? "textarea" : "input"}
            list={listed.length ? `${id}-list` : undefined}
            placeholder={placeholder}
            value={value}
            onCommit={onChange}
          />
          {listed.length > 0 && <datalist id={`${id}-list`}>{listed}</datalist>}
        </>
      )}
      <small id={`${id}-note`}>
        {error && (
          <span role="alert" className="fault">
            <Sentence text={error} />
          </span>
        )}
        {description && <Sentence text={description} />}
      </small>
    </div>
  );
}

interface TextBoxProps extends Pick<ComponentProps<"input">, "id" | "list" | "placeholder"> {
  as: "input" | "textarea";
  value: string;
  onCommit: (text: string) => void;
}

/** Commits after a pause, since browsers ration changes of address; and before any submit. */
function TextBox({ as: Box, value, onCommit, ...rest }: TextBoxProps) {
  const box = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const timer = useRef<number>(undefined);
  const latest = useRef({ value, onCommit });
  const commit = () => {
    clearTimeout(timer.current);
    const text = box.current?.value ?? "";
    if (text !== latest.current.value) latest.current.onCommit(text);
  };
  useEffect(() => {
    if (box.current && value !== latest.current.value && value !== box.current.value)
      box.current.value = value;
    latest.current = { value, onCommit };
  });
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <Box
      {...rest}
      ref={box}
      autoComplete="off"
      spellCheck={false}
      defaultValue={value}
      onChange={() => {
        clearTimeout(timer.current);
        timer.current = window.setTimeout(commit, 250);
      }}
      onBlur={commit}
      onKeyDown={({ key }) => {
        if (key === "Enter") commit();
      }}
    />
  );
}
