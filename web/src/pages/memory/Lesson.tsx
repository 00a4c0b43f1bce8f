import { useSignal } from "@preact/signals";
import { api, path } from "../../core/api";
import { clusterName, LESSONS_CHANGED } from "../../core/engine";
import { words } from "../../core/format";
import { emit } from "../../core/live";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Exact } from "../../ui/Exact";
import { Field, Form, type Values } from "../../ui/Form";
import { Badge, Notice, Time, type Tone } from "../../ui/parts";
import "./memory.css";

interface Standing {
  label: string;
  tone?: Tone;
  deeds: string[];
}

export const STANDINGS = {
  pending: { label: "Waits for approval", tone: "warn", deeds: ["reject", "approve"] },
  active: { label: "Active", tone: "good", deeds: ["revert"] },
  rejected: { label: "Rejected", deeds: ["restore"] },
  reverted: { label: "Reverted", deeds: ["restore"] },
  removed: { label: "Removed from the file", deeds: ["restore"] },
  retired: { label: "Retired to make room", deeds: ["restore"] },
  known: { label: "Already in the file", deeds: [] },
} satisfies Record<string, Standing>;

export interface Lesson {
  id: string;
  text: string;
  status: keyof typeof STANDINGS;
  cluster_id: string | null;
  untrusted: boolean;
  original: string | null;
  mission_id: string;
  times_learned: number;
  file_error: string | null;
  last_learned_at: string;
}

function Item({ lesson }: { lesson: Lesson }) {
  const editing = useSignal(false);
  const { label, tone, deeds }: Standing = STANDINGS[lesson.status];
  const route = path`/lessons/${lesson.id}`;

  async function act(deed: string) {
    // An approval is of the words on the screen, which a later mission may have changed.
    await api
      .post(`${route}/${deed}`, deed === "approve" ? { text: lesson.text } : undefined)
      .finally(() => emit({ type: LESSONS_CHANGED }));
  }

  async function reword(values: Values) {
    await api.put(route, { text: values.text("text") });
    editing.value = false;
    emit({ type: LESSONS_CHANGED });
  }

  return (
    <li>
      <div class="row">
        <Badge tone={tone}>{label}</Badge>
        {lesson.cluster_id && <Badge>Only in {clusterName(lesson.cluster_id)}</Badge>}
        <small class="muted grow">
          From <a href={href("missions", lesson.mission_id)}>a mission</a>
          {lesson.untrusted && " that read untrusted content"}
          {lesson.times_learned > 1 ? `. Learned ${lesson.times_learned} times, last ` : ", "}
          <Time at={lesson.last_learned_at} />
        </small>
        <div class="row">
          <Button
            needs="operator"
            kind="quiet"
            pressed={editing.value}
            onClick={() => (editing.value = true)}
          >
            Reword
          </Button>
          {deeds.map((deed) => (
            <Button
              needs={lesson.status === "pending" ? "approver" : "operator"}
              key={deed}
              onClick={() => act(deed)}
            >
              {words(deed)}
            </Button>
          ))}
        </div>
      </div>
      {editing.value ? (
        <Form
          action="Save lesson"
          onSubmit={reword}
          buttons={<Button onClick={() => (editing.value = false)}>Cancel</Button>}
        >
          <Field name="text" label="Lesson" type="lines" rows={2} value={lesson.text} />
        </Form>
      ) : (
        <p class="memory-text">
          <Exact text={lesson.text} />
        </p>
      )}
      {lesson.original && <p class="memory-text muted">First written as: {lesson.original}</p>}
      {lesson.file_error && <Notice tone="warn">Not filed yet: {lesson.file_error}</Notice>}
    </li>
  );
}

export function LessonList({ lessons }: { lessons: Lesson[] }) {
  return (
    <ul class="memory-list" aria-label="Lessons">
      {lessons.map((lesson) => (
        <Item key={lesson.id} lesson={lesson} />
      ))}
    </ul>
  );
}
