// The tokens in force, and revoking one.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { allPages, api, unwrap } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Loaded } from "../ui/states";
import { Age } from "../ui/status";
import { useSession } from "./session";

const readTokens = () =>
  allPages((query) => unwrap(api.GET("/api/v1/tokens", { params: { query } })));

export function TokenTable() {
  const tokens = useQuery({ queryKey: ["tokens"], queryFn: readTokens });
  const [asking, setAsking] = useState<string | null>(null);
  return (
    <Loaded query={tokens} what="the tokens">
      {(items) =>
        items.length > 0 && (
          <div className="card scrolls">
            <table aria-label="Tokens">
              <thead>
                <tr>
                  <th>Name</th>
                  <th>Role</th>
                  <th>Made</th>
                  <th>By</th>
                  <th title="To within an hour">Last used</th>
                  <td />
                </tr>
              </thead>
              <tbody>
                {items.map(({ name, role, created_at, created_by, last_used_at }) => (
                  <tr key={name}>
                    <th scope="row">{name}</th>
                    <td>{role}</td>
                    <td className="muted">
                      <Age of={created_at} />
                    </td>
                    <td className="muted">{created_by ?? "–"}</td>
                    <td className="muted">{last_used_at ? <Age of={last_used_at} /> : "never"}</td>
                    <td className="number">
                      <button onClick={() => setAsking(name)}>Revoke</button>
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
            {asking && <Revocation name={asking} onClose={() => setAsking(null)} />}
          </div>
        )
      }
    </Loaded>
  );
}

function Revocation({ name, onClose }: { name: string; onClose: () => void }) {
  const own = useSession().name === name;
  const revoke = useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/tokens/{name}", { params: { path: { name } } })),
    onSuccess: onClose,
  });
  return (
    <Dialog
      danger
      title={`Revoke ${name}?`}
      confirm="Revoke for good"
      status={revoke}
      onConfirm={() => revoke.mutate()}
      onClose={onClose}
    >
      <p>
        Every browser, script and worker that uses it is shut out at once. The runs that it
        submitted go on. {own && <b>It is the one that you are signed in with.</b>}
      </p>
    </Dialog>
  );
}
