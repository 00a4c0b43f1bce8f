import { api, query } from "../../core/api";
import { CHANGED, LESSONS_CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { go, href } from "../../core/tabs";
import type { Page } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Field } from "../../ui/Form";
import { Await, Card, Empty, Pager } from "../../ui/parts";
import { Drift } from "./Drift";
import { LessonList, STANDINGS, type Lesson } from "./Lesson";

const FILTERS = Object.entries(STANDINGS).map(([status, { label }]) => [status, label] as const);

export function Lessons({ place }: PageProps) {
  const [status, page] = [place.query.get("status"), place.query.get("page")];
  const lessons = useResource(
    () => api.get<Page<Lesson>>("/lessons" + query({ status, page })),
    [status, page],
    { on: [CHANGED, LESSONS_CHANGED] },
  );
  const show = (status: string | null, page?: number) =>
    go(href("memory", "lessons") + query({ status: status || null, page }), { replace: true });

  return (
    <>
      <Drift />
      <Card>
        <Field
          name="status"
          label="Show"
          value={status}
          options={[["", "All lessons"], ...FILTERS]}
          hint="Agents are told the active ones at the start of each run."
          onInput={show}
        />
        <Await from={lessons}>
          {(found) =>
            found.data.length === 0 ? (
              <Empty icon="memory" title={status ? "No such lessons" : "No lessons yet"}>
                Tick Analysis when you start a mission, and agent 99 draws lessons from it.
              </Empty>
            ) : (
              <>
                <LessonList lessons={found.data} />
                <Pager of={found} onPage={(to) => show(status, to)} />
              </>
            )
          }
        </Await>
      </Card>
    </>
  );
}
