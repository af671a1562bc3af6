// Whose session this is, the way out of it, and for an admin the tokens.
import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { useTitle } from "../shell/address";
import "../styles/access.css";
import { Failure } from "../ui/states";
import { NewToken } from "./NewToken";
import { ROLES } from "./roles";
import { useSession } from "./session";
import { TokenTable } from "./TokenTable";

export function AccountPage() {
  const { tokens_required, name, role } = useSession();
  const signOut = useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/session")),
    // Afresh, so that nothing that was read stays in this tab's memory.
    onSettled: (_, error) => error ?? location.reload(),
  });
  useTitle("Account");
  return (
    <div className="stack account">
      {tokens_required ? (
        <>
          <div className="row">
            <h1>{name}</h1>
            <span className="badge">{role}</span>
            <button className="pushed" onClick={() => signOut.mutate()}>
              Sign out
            </button>
          </div>
          <p className="muted">{role && ROLES[role]}</p>
          <Failure error={signOut.error} />
        </>
      ) : (
        <>
          <h1>Account</h1>
          <p className="notice">
            This server answers only its own machine, and requires no token. These count once it is
            started with <code>--auth</code> or on another address.
          </p>
        </>
      )}
      {role === "admin" && (
        <>
          <h2>Tokens</h2>
          <NewToken />
          <TokenTable />
        </>
      )}
    </div>
  );
}
