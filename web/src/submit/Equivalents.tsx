// The same run for a terminal, to copy.
import { useSession } from "../access/session";
import { SERVER } from "../api/client";
import type { Schemas } from "../api/types";
import { Snippet } from "../ui/Snippet";
import { curlCommand, submitCommand, yamlOf } from "./commands";

export function Equivalents({ request }: { request: Schemas["NewRun"] }) {
  const { tokens_required } = useSession();
  return (
    <section className="card padded stack equivalents" aria-label="From a terminal">
      <h2>From a terminal</h2>
      <Snippet title="run.yaml" text={yamlOf(request)} />
      <Snippet title="Submit that file" text={submitCommand(request, SERVER)} />
      <Snippet title="Or with curl" text={curlCommand(request, SERVER, tokens_required)} />
    </section>
  );
}
