// Remember how each import was asked for, so that a failed one is mended without a second upload.
import type { Dataset } from "../api/types";
import { changedAddress } from "../shell/address";
import { setTransfer, type Transfer } from "./transfer";
import { addressOf } from "./versions";

interface Attempt {
  /** The form's address, which holds its options. */
  hash: string;
  transfer: Transfer | null;
}

const attempts = new Map<string, Attempt>();

export const rememberImport = (dataset: Dataset, attempt: Attempt) =>
  attempts.set(addressOf(dataset), attempt);

/** After a reload, only the name is left. */
export function reopenImport(dataset: Dataset) {
  const { hash = "#/datasets", transfer } = attempts.get(addressOf(dataset)) ?? {};
  if (transfer) setTransfer({ ...transfer, done: true });
  location.assign(changedAddress(hash, { name: dataset.name }));
}
