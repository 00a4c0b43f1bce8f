import { killMissions } from "../core/engine";
import { plural } from "../core/format";
import { confirm } from "./Dialog";
import { toast } from "./toast";

/** The kill switch. */
export async function askToKill(): Promise<void> {
  const text =
    "Every unfinished mission is cancelled, with its pending approvals. Files already written stay.";
  if (await confirm({ title: "Stop all missions?", text, action: "Stop all missions" }))
    toast(`Stopped ${plural((await killMissions()).cancelled_missions, "mission")}.`);
}
