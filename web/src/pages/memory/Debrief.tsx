import { api, path } from "../../core/api";
import { CHANGED, LESSONS_CHANGED } from "../../core/engine";
import { money } from "../../core/format";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Markdown } from "../../ui/Markdown";
import { Await, Card, Notice } from "../../ui/parts";
import { LessonList, type Lesson } from "./Lesson";

interface Written {
  status: "waiting" | "writing" | "completed" | "skipped" | "failed";
  reason: string | null;
  text: string | null;
  writer_id: string | null;
  cost_usd: number;
  lessons: Lesson[];
}

function Body({ status, reason, text, lessons }: Written) {
  if (status === "waiting") return <p class="muted">Agent 99 writes it when the mission ends.</p>;
  if (status === "writing") return <p class="muted">Agent 99 is writing it.</p>;
  if (status !== "completed")
    return (
      <Notice tone="warn">
        {status === "failed" ? "It failed." : "It was skipped."} {reason}
      </Notice>
    );
  return (
    <div class="stack">
      <Markdown text={(text ?? "").replaceAll("\nLESSON:", "\n\nLESSON:")} />
      {lessons.length > 0 ? <LessonList lessons={lessons} /> : <p class="muted">No lessons.</p>}
    </div>
  );
}

/** For the page of a mission that asked for analysis. */
export function Debrief({ missionId }: { missionId: string }) {
  const debrief = useResource(
    () => api.get<Written>(path`/missions/${missionId}/debrief`),
    [missionId],
    { on: [CHANGED, LESSONS_CHANGED] },
  );
  const { writer_id, cost_usd = 0 } = debrief.data.value ?? {};
  return (
    <Card
      title="Debrief"
      actions={
        writer_id && (
          <Button kind="quiet" href={href("missions", writer_id)}>
            Its own mission, {money(cost_usd)}
          </Button>
        )
      }
    >
      <Await from={debrief}>{(written) => <Body {...written} />}</Await>
    </Card>
  );
}
