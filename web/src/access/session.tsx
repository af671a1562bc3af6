// Who is signed in, for the parts of a page that depend on it.
import { createContext, type ReactNode, useContext } from "react";
import type { Schemas } from "../api/types";

export type Session = Schemas["Session"];

export const SessionContext = createContext<Session>({
  tokens_required: true,
  name: null,
  role: null,
});

export const useSession = () => useContext(SessionContext);

export function useMayWrite() {
  const { role } = useSession();
  return role === "member" || role === "admin";
}

/** Controls that the server would refuse to a viewer. */
export function ForWriters({ children }: { children: ReactNode }) {
  return useMayWrite() && children;
}
