/** The vault's state, the same in every tab of this browser. */
import { signal } from "@preact/signals";
import { useContext, useEffect } from "preact/hooks";
import { api, ApiError, asApiError } from "./api";
import { CHANGED } from "./engine";
import { Resource, Shown } from "./resource";

export interface Vault {
  has_password: boolean;
  locked: boolean;
  locks_at: string | null;
  lock_secs: number;
}

const LOCKED = 423;
const SOONEST_LOOK_MS = 1000;
const LATEST_LOOK_MS = 60_000;

export const vault = new Resource(() => api.get<Vault>("/vault"), { on: [CHANGED] });

/** Carries the state and never a password. It works while the socket is down too. */
const channel = new BroadcastChannel("tadpole.vault");

function adopt(state: Vault): void {
  vault.data.value = state;
  // Overtakes any fetch that began before the change.
  void vault.refresh();
}

channel.onmessage = ({ data }: MessageEvent<Vault>) => adopt(data);

/** Takes a request that changes the vault, and tells every tab how it ended. */
export async function share<T extends Vault>(request: Promise<T>): Promise<T> {
  const state = await request.catch((failure: unknown) => {
    const error = asApiError(failure);
    throw error.status === 403 && error.field === "password"
      ? new ApiError("That is not the master password.", error.status, error.field)
      : error;
  });
  adopt(state);
  channel.postMessage(state);
  return state;
}

/** Keeps the state fresh while the page is shown. No event comes when it locks by itself. */
export function useVault(): void {
  const shown = useContext(Shown);
  const state = vault.data.value;

  useEffect(() => (shown ? vault.watch() : undefined), [shown]);
  useEffect(() => {
    if (!shown || !state?.locks_at) return;
    const left = Date.parse(state.locks_at) - Date.now();
    const timer = setTimeout(
      vault.refresh,
      Math.min(Math.max(left, SOONEST_LOOK_MS), LATEST_LOOK_MS),
    );
    return () => clearTimeout(timer);
  }, [shown, state]);
}

/** While a change waits for the master password: call this with whether it was given. */
export const blocked = signal<((unlocked: boolean) => void) | null>(null);

/** Makes a change. If the locked vault refuses it, UnlockPrompt asks, and it is tried again. */
export async function withVault<T>(change: () => Promise<T>): Promise<T> {
  try {
    return await change();
  } catch (failure) {
    if (asApiError(failure).status !== LOCKED) throw failure;
  }
  blocked.value?.(false);
  const unlocked = await new Promise<boolean>((resolve) => {
    blocked.value = (answer) => {
      blocked.value = null;
      resolve(answer);
    };
  });
  if (unlocked) return change();
  throw new ApiError(
    "Nothing was changed: this would set, remove or redirect a stored key, and the vault is locked.",
    LOCKED,
  );
}
