import { api, asApiError, path } from "../../core/api";
import { CHANGED, pending } from "../../core/engine";
import type { Approval } from "../../core/types";
import { toast } from "../../ui/toast";

const OUTCOMES: Record<string, string> = {
  approved: "Approved",
  rejected: "Rejected",
  retry: "Retried",
  skip: "Skipped",
  fail: "Failed",
  expired: "Expired",
  cancelled: "Cancelled",
};

/** Events after which a request may have been closed. */
export const DECISION_EVENTS = [CHANGED, "oversight:decision", "mission:finished"];

const decidedHere = new Set<string>();

export const outcomeOf = ({ decision }: Approval): string =>
  OUTCOMES[decision ?? ""] ?? "No longer waiting";

/** What to say of one that has just left the list. */
export const farewell = (approval: Approval): string =>
  outcomeOf(approval) +
  (approval.decided_by === "operator" && !decidedHere.has(approval.id) ? " elsewhere." : ".");

export async function decide({ id }: Approval, decision: string, reason?: string): Promise<void> {
  decidedHere.add(id);
  try {
    await api.post(path`/oversight/${id}/decide`, { decision, reason: reason || undefined });
  } catch (failure) {
    decidedHere.delete(id);
    if (asApiError(failure).status !== 404) throw failure;
    toast("That request was no longer waiting, so your answer changed nothing.", "warn");
  }
  await pending.refresh();
}
