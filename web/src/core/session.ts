/** Signing in and out. Signing in keeps a session's token, never the engine's own. */
import { ApiError, asApiError, fetchRaw } from "./api";
import { listen, RESYNC, signedIn } from "./live";
import { adopted, connection, terminalHistory, type Connection } from "./settings";

/** With the engine away the session cannot be ended there, but this browser still forgets it. */
const endSession = (of: Connection) =>
  fetchRaw("/auth/sessions/current", { method: "DELETE" }, of).catch(() => undefined);

async function openSession(route: string, to: Connection, body: object): Promise<void> {
  const init = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const { token } = (await (await fetchRaw(route, init, to)).json()) as { token: string };
  const replaced = signedIn.peek() && connection.peek();
  connection.value = { url: to.url, token };
  if (replaced) void endSession(replaced);
}

/** With the code from a one-time link, at the engine that served the page. */
export const redeem = (code: string): Promise<void> =>
  openSession("/auth/redeem", { url: "", token: "" }, { code });

/** A refusal names the field "url" or "token", and leaves the present connection as it is. */
export async function signIn(url: string, token: string): Promise<void> {
  if (url && !/^https?:\/\/[^\s/]+/i.test(url))
    throw new ApiError("Write an address such as http://localhost:8000.", 422, "url");
  if (!/^[!-~]+$/.test(token))
    throw new ApiError("Paste the token. It has no spaces.", 422, "token");

  await openSession("/auth/sessions", { url, token }, {}).catch((failure: unknown) => {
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
