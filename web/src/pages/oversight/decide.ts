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

/** What this window has answered: requests by id, and tools allowed for a mission by `grantOf`. */
const decidedHere = new Set<string>();

const grantOf = ({ mission_id, tool }: Approval) => `${mission_id} ${tool}`;

const wasDecidedHere = (approval: Approval) =>
  decidedHere.has(approval.id) ||
  (approval.decision === "approved" && decidedHere.has(grantOf(approval)));

export const outcomeOf = ({ type, decision }: Approval): string =>
  type === "question" && decision === "rejected"
    ? "Declined"
    : (OUTCOMES[decision ?? ""] ?? "No longer waiting");

/** What to say of one that has just left the list. */
export const farewell = (approval: Approval): string =>
  outcomeOf(approval) +
  ((approval.decided_by ?? "engine") !== "engine" && !wasDecidedHere(approval)
    ? " elsewhere."
    : ".");

interface Particulars {
  reason?: string;
  answer?: string;
  scope?: "mission";
}

export async function decide(
  approval: Approval,
  decision: string,
  more?: Particulars,
): Promise<void> {
  const { id } = approval;
  const answered = more?.scope === "mission" ? grantOf(approval) : id;

  decidedHere.add(answered);
  try {
    await api.post(path`/oversight/${id}/decide`, { decision, ...more });
  } catch (failure) {
    decidedHere.delete(answered);
    if (asApiError(failure).status !== 404) throw failure;
    toast("That request was no longer waiting, so your answer changed nothing.", "warn");
  }
  await pending.refresh();
}
