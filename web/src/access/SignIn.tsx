// Exchange a token for a session. The address stays, so the page that was asked for opens next.
import { useMutation } from "@tanstack/react-query";
import { api, unwrap } from "../api/client";
import { useTitle } from "../shell/address";
import "../styles/access.css";
import { Failure } from "../ui/states";

export function SignIn() {
  const signIn = useMutation({
    mutationFn: (token: string) => unwrap(api.POST("/api/v1/session", { body: { token } })),
    gcTime: 0,
  });
  useTitle("Sign in");
  return (
    <form
      className="card stack sign-in"
      onSubmit={(event) => {
        event.preventDefault();
        signIn.mutate(new FormData(event.currentTarget).get("token") as string);
      }}
    >
      <h1>Sign in</h1>
      <label>
        Token
        <input name="token" type="password" autoComplete="current-password" required autoFocus />
      </label>
      <Failure error={signIn.error} />
      <button className="primary" disabled={signIn.isPending}>
        Sign in
      </button>
      <p className="muted">
        Ask an admin for a token. The server printed the first admin’s when it first started. To
        make another, run this on its machine:
      </p>
      <pre>{"towerwatch token create NAME \\\n  --role admin --local"}</pre>
    </form>
  );
}
