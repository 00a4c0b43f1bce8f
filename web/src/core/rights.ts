/** Who is signed in, so that pages offer only what will work. The engine is what enforces it. */
import { stored } from "./stored";

/** Each may do all that the later ones may. */
export const ROLES = ["admin", "operator", "approver", "viewer"] as const;
export type Role = (typeof ROLES)[number];

export interface Caller {
  actor: string;
  person: string | null;
  role: Role;
  /** Null for all. */
  clusters: string[] | null;
  is_session: boolean;
}

/** As the engine last said. It is kept, so that a new window need not wait to ask. */
export const me = stored<Caller>("caller", {
  actor: "operator",
  person: null,
  role: "admin",
  clusters: null,
  is_session: true,
});

/** A least role. "everywhere" is for what concerns every cluster. */
export type Need = Role | `${Role} everywhere`;

export function may(need: Need = "viewer"): boolean {
  const [role, everywhere] = need.split(" ") as [Role, string?];
  const { role: own, clusters } = me.value;
  return ROLES.indexOf(own) <= ROLES.indexOf(role) && !(everywhere && clusters);
}

/** "user:ana/token:ci" reads "ana's token ci". */
export const actorName = (actor: string): string =>
  /^(user|token):/.test(actor)
    ? actor
        .replace(/^user:/, "")
        .replace("/token:", "’s token ")
        .replace(/^token:/, "the token ")
    : `the ${actor}`;
