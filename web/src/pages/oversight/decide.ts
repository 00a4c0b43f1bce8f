import { api, asApiError, path } from "../../core/api";
import { CHANGED, pending } from "../../core/engine";
import type { Approval } from "../../core/types";
import { toast } from "../../ui/toast";

const OUTCOMES: Record<string, string> = {
  approved: "Approved",
  rejected: "Rejected",
  answered: "Answered",
  retry: "Retried",
  skip: "Skipped",
  fail: "Failed",
  expired: "Expired",
  cancelled: "Cancelled",
};

/** Events after which a request may have been closed. */
export const DECISION_EVENTS = [CHANGED, "oversight:decision", "mission:finished"];

const decidedHere = new Set<string>();

export const outcomeOf = ({ type, decision }: Approval): string =>
  type === "question" && decision === "rejected"
    ? "Declined"
    : (OUTCOMES[decision ?? ""] ?? "No longer waiting");

/** What to say of one that has just left the list. */
export const farewell = (approval: Approval): string =>
  outcomeOf(approval) +
  ((approval.decided_by ?? "engine") !== "engine" && !decidedHere.has(approval.id)
    ? " elsewhere."
    : ".");

interface Particulars {
  reason?: string;
  answer?: string;
  scope?: "mission";
}

export async function decide(
  { id }: Approval,
  decision: string,
  more?: Particulars,
): Promise<void> {
  decidedHere.add(id);
  try {
    await api.post(path`/oversight/${id}/decide`, { decision, ...more });
  } catch (failure) {
    decidedHere.delete(id);
    if (asApiError(failure).status !== 404) throw failure;
    toast("That request was no longer waiting, so your answer changed nothing.", "warn");
  }
  await pending.refresh();
}
