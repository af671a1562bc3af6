// A box for a number in a dialog. The browser's own drops the comma of `0,001`, and so reads 1.
import type { ComponentProps } from "react";
import { numberFault } from "./numbers";

/** Its form cannot be sent until `numberIn` can read its text. */
export function NumberInput({ whole, ...rest }: ComponentProps<"input"> & { whole?: boolean }) {
  const check = (box: HTMLInputElement | null) =>
    box?.setCustomValidity(numberFault(box.value, whole) ?? "");
  return (
    <input
      {...rest}
      ref={check}
      required
      autoComplete="off"
      spellCheck={false}
      onInput={({ currentTarget }) => check(currentTarget)}
    />
  );
}
