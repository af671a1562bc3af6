// Fill the form from another run. The address then holds the fields, and no longer needs that run.
import { useEffect } from "react";
import type { Field } from "../form/fields";
import { changeView, useAddress } from "../shell/address";
import { Loaded } from "../ui/states";
import { asChanges, textsOf } from "./draft";
import { useOriginal } from "./queries";

const LONGEST_STEM = 480;

export function Clone({ id, fields }: { id: string; fields: Field[] }) {
  const { query } = useAddress();
  const original = useOriginal(id);
  useEffect(() => {
    if (!original.data) return;
    const { run, spec } = original.data;
    const request = {
      spec,
      name: `${Array.from(run.name).slice(0, LONGEST_STEM).join("")}-clone`,
      project: run.project,
      group: run.group ?? undefined,
      tags: Object.keys(run.tags).length ? run.tags : undefined,
      priority: run.priority || undefined,
      preemptible: run.preemptible && undefined,
    };
    changeView({
      ...asChanges(textsOf(request, fields)),
      ...Object.fromEntries(query),
      from: null,
    });
  }, [original.data, fields, query]);
  return (
    <Loaded query={original} what="the run to clone" remedy={<a href="#/new">Start afresh</a>}>
      {() => null}
    </Loaded>
  );
}
