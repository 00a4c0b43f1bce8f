import { standingOf, type Run } from "../../core/types";
import { StatusLight } from "../../ui/parts";
import type { StepTry } from "./journal";
import { runName } from "./tree";

interface Props {
  tries: StepTry[];
  runs: Run[];
  linkTo: (run: number) => string;
}

/** A plan's steps in the order in which they started, or were found unable to. */
export function Tries({ tries, runs, linkTo }: Props) {
  const byId = new Map<number | undefined, Run>(runs.map((run) => [run.id, run]));

  if (tries.length === 0) return null;
  return (
    <ol class="run-tries" aria-label="Steps of its plan">
      {tries.map(({ id, step, status, note, ...one }) => {
        const run = byId.get(one.run);
        return (
          <li key={id}>
            <span class="clip">{run ? <a href={linkTo(run.id)}>{runName(run)}</a> : step}</span>
            <StatusLight status={run ? standingOf(run) : status} />
            <small class="muted clip" title={note}>
              {note ?? run?.agent_name}
            </small>
          </li>
        );
      })}
    </ol>
  );
}
