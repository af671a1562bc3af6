// A form's main button.
import type { ComponentProps } from "react";

/**
 * It takes the focus on the click, and not on the press. A box commits as it loses the focus, its
 * error goes, and the button would have moved from under the pointer before the release.
 */
export function SubmitButton(props: Pick<ComponentProps<"button">, "disabled" | "children">) {
  return (
    <button
      {...props}
      className="primary"
      onMouseDown={(event) => event.preventDefault()}
      onClick={({ currentTarget }) => currentTarget.focus()}
    />
  );
}
