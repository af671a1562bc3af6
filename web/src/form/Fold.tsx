// A section of a form that folds away. One with a fault opens, and stays open once that is mended.
import { type ReactNode, useState } from "react";
import { plural } from "../format";

interface Props {
  title: string;
  about?: string;
  /** How many of its fields are filled in. */
  filled: number;
  faulty: boolean;
  children: ReactNode;
}

export function Fold({ title, about, filled, faulty, children }: Props) {
  const [open, setOpen] = useState(faulty || filled > 0);
  const [wasFaulty, setWasFaulty] = useState(faulty);
  if (faulty !== wasFaulty) {
    setWasFaulty(faulty);
    if (faulty) setOpen(true);
  }
  return (
    <details
      className="fold"
      aria-label={title}
      open={open}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        <span className="strong">{title}</span>
        <span className="muted about">{about}</span>
        {faulty && <span className="badge bad">needs a change</span>}
        {!faulty && filled > 0 && <span className="badge running">{plural(filled, "change")}</span>}
      </summary>
      <div className="fields">{children}</div>
    </details>
  );
}

/** Takes the keyboard to the first fault, through its section if that has been folded again. */
export function focusFault(form: HTMLElement) {
  const control = form.querySelector<HTMLElement>('[aria-invalid="true"]');
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
}
