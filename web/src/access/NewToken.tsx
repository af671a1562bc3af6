// Make a token, and show its secret this once.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, unwrap } from "../api/client";
import { Snippet } from "../ui/Snippet";
import { Failure } from "../ui/states";
import { type Role, ROLES } from "./roles";

export function NewToken() {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("member");
  const create = useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/tokens", { body: { name: name.trim(), role } })),
    onSuccess: () => setName(""),
    gcTime: 0,
  });
  return (
    <form
      className="card padded stack"
      aria-label="New token"
      onSubmit={(event) => {
        event.preventDefault();
        create.mutate();
      }}
    >
      <div className="row toolbar">
        <label>
          Name
          <input
            value={name}
            placeholder="A person or a machine"
            required
            onChange={({ target }) => setName(target.value)}
          />
        </label>
        <label>
          Role
          <select value={role} onChange={({ target }) => setRole(target.value as Role)}>
            {Object.keys(ROLES).map((one) => (
              <option key={one}>{one}</option>
            ))}
          </select>
        </label>
        <button className="primary" disabled={create.isPending}>
          Make token
        </button>
      </div>
      <p className="muted">{ROLES[role]}</p>
      <Failure error={create.error} />
      <div role="status" className="secret">
        {create.data && (
          <Snippet
            title={`The token of ${create.data.name}. It is not shown again.`}
            text={create.data.token}
          />
        )}
      </div>
    </form>
  );
}
