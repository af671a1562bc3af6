// A text box whose value lives in the URL.
import { type ComponentProps, useEffect, useRef } from "react";

interface Props extends Omit<ComponentProps<"input">, "value"> {
  value: string;
  onCommit: (text: string) => void;
  /** For text that means nothing until it is whole: wait for Enter. */
  onEnterOnly?: boolean;
}

export function SearchBox({ value, onCommit, onEnterOnly, ...rest }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>(undefined);
  const committed = useRef(value);
  const commit = (text: string) => {
    clearTimeout(timer.current);
    committed.current = text;
    onCommit(text);
  };

  // Follow a link or the Back button, but not the echo of what is still being typed.
  useEffect(() => {
    if (input.current && value !== committed.current) input.current.value = value;
    committed.current = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);

  return (
    <input
      {...rest}
      ref={input}
      type="search"
      spellCheck={false}
      defaultValue={value}
      onChange={({ target }) => {
        clearTimeout(timer.current);
        if (!onEnterOnly || !target.value)
          timer.current = window.setTimeout(commit, 200, target.value);
      }}
      onKeyDown={({ key, currentTarget }) => {
        if (key === "Enter") commit(currentTarget.value);
      }}
    />
  );
}
