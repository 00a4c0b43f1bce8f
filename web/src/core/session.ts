/** Signing in and out. Signing in keeps a session's token, never the engine's own. */
import { batch, effect } from "@preact/signals";
import { api, ApiError, asApiError, fetchRaw } from "./api";
import { listen, RESYNC, signedIn } from "./live";
import { me, type Caller } from "./rights";
import { adopted, connection, terminalHistory, type Connection } from "./settings";

/** With the engine away the session cannot be ended there, but this browser still forgets it. */
const endSession = (of: Connection) =>
  fetchRaw("/auth/sessions/current", { method: "DELETE" }, of).catch(() => undefined);

async function take(next: Connection): Promise<void> {
  const caller = (await (await fetchRaw("/auth/me", {}, next)).json()) as Caller;
  const replaced = signedIn.peek() && connection.peek();
  batch(() => {
    me.value = caller;
    connection.value = next;
  });
  if (replaced) void endSession(replaced);
}

async function openSession(route: string, to: Connection, body: object): Promise<void> {
  const init = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const { token } = (await (await fetchRaw(route, init, to)).json()) as { token: string };
  await take({ url: to.url, token });
}

export const signInByName = (url: string, name: string, password: string): Promise<void> =>
  openSession("/auth/login", { url, token: "" }, { name, password });

export const acceptInvitation = (code: string, new_password: string): Promise<void> =>
  openSession("/auth/accept", { url: "", token: "" }, { code, new_password });

/** With the code from a one-time link, at the engine that served the page. */
export const redeem = (code: string): Promise<void> =>
  openSession("/auth/redeem", { url: "", token: "" }, { code });

/** A refusal names the field "url" or "token", and leaves the present connection as it is. */
export async function signIn(url: string, token: string): Promise<void> {
  if (url && !/^https?:\/\/[^\s/]+/i.test(url))
    throw new ApiError("Write an address such as http://localhost:8000.", 422, "url");
  if (!/^[!-~]+$/.test(token))
    throw new ApiError("Paste the token. It has no spaces.", 422, "token");

  // An API token can be revoked, so it is kept as it is.
  const opening = token.startsWith("tadpole_")
    ? take({ url, token })
    : openSession("/auth/sessions", { url, token }, {});
  await opening.catch((failure: unknown) => {
    const { status, message } = asApiError(failure);
    if (status === 401)
      throw new ApiError("The engine does not accept this token.", status, "token");
    const advice =
      status === 0 && url ? " Each engine must list the other's address in ALLOWED_ORIGINS." : "";
    throw new ApiError(message + advice, status, url ? "url" : undefined);
  });
}

export async function signOut(): Promise<void> {
  await endSession(connection.peek());
  terminalHistory.value = [];
  connection.value = { ...connection.value, token: "" };
}

// An adopted key is the engine's own. If swapping it fails, it goes on working as it is.
listen([RESYNC], () => {
  const { url, token } = connection.peek();
  if (token === adopted.token) signIn(url, token).catch(() => undefined);
});

// A change of rights closes the socket, so asking at each connection is enough.
listen([RESYNC], () => {
  const asked = connection.peek();
  api.get<Caller>("/auth/me").then(
    (caller) => asked === connection.peek() && (me.value = caller),
    () => undefined,
  );
});

// What was fetched for one caller must not stay on show for the next.
let shownTo: string | undefined;
effect(() => {
  if (!signedIn.value) return;
  const now = JSON.stringify([me.value.actor, me.value.clusters]);
  if (shownTo && shownTo !== now) setTimeout(() => location.reload());
  shownTo = now;
});
