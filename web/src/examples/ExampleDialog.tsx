// One example over the page, with the way to its neighbours in the list.
import { useId, useLayoutEffect, useRef } from "react";
import { Loaded } from "../ui/states";
import { History } from "./History";
import { useHistory } from "./queries";
import { type Place, Stepper } from "../ui/Stepper";

interface Props {
  id: string;
  index: number;
  epoch?: number;
  /** Its place in the gallery, if it is in the part that has been read. */
  among?: Place;
  onClose: () => void;
}

export function ExampleDialog({ id, index, epoch, among, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const history = useHistory(id, index);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = () => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      className="example-dialog"
      aria-labelledby={heading}
      onClose={onClose}
      onClick={({ target, currentTarget }) => target === currentTarget && close()}
      onKeyDown={({ key, altKey, metaKey }) => {
        const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
        if (by && !altKey && !metaKey) among?.step(by);
      }}
    >
      <div className="stack">
        <div className="row">
          <h2 id={heading}>{history.data?.source ?? `Example ${index}`}</h2>
          {among && <Stepper {...among} />}
          <button onClick={close}>Close</button>
        </div>
        <Loaded query={history} what="the example" remedy={<p>Close this and pick another.</p>}>
          {(data) => <History id={id} history={data} epoch={epoch} />}
        </Loaded>
      </div>
    </dialog>
  );
}
