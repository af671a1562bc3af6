// A modal form. The browser's own dialog holds the focus, and closes on Escape.
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Failure } from "./states";

interface Props {
  title: string;
  confirm: string;
  dismiss?: string;
  danger?: boolean;
  status: { isPending: boolean; error: Error | null };
  onConfirm: (form: FormData) => void;
  onClose: () => void;
  children: ReactNode;
}

export function Dialog(props: Props) {
  const { title, confirm, dismiss = "Go back", danger, status, onConfirm, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it before it is removed hands the focus back.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onConfirm(new FormData(event.currentTarget));
        }}
      >
        <h2 id={heading}>{title}</h2>
        {props.children}
        <Failure error={status.error} />
        <div className="row end">
          <button type="button" onClick={() => dialog.current?.close()}>
            {dismiss}
          </button>
          <button className={danger ? "danger" : "primary"} disabled={status.isPending}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}
