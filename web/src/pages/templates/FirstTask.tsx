import { go, href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Exact } from "../../ui/Exact";
import { useStart } from "../missions/actions";
import type { Template } from "./templates";

/** The task that an installed template offers, in full, and a button that starts it. */
export function FirstTask({ first_task }: Template) {
  const start = useStart();
  if (!first_task) return null;

  const { agent_id, ...task } = first_task;
  return (
    <div class="template-task">
      <p class="muted">
        <Exact text={task.message} />
      </p>
      <Button icon="play" onClick={async () => go(href("missions", await start(agent_id, task)))}>
        Try this task
      </Button>
    </div>
  );
}
