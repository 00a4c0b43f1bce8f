/** The procedures that an agent follows, in order, as the form's `workflows`. */
import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import { firstSlot, slotsOf } from "../../core/slots";
import { href } from "../../core/tabs";
import type { Agent } from "../../core/types";
import { Button } from "../../ui/Button";
import { StepsOfFile, useProcedureNames } from "../plans/Procedure";

/** An assignment may be written as a path. */
const bare = (name: string) => name.replace(/^workflows\/|\.md$/g, "");

export function ProcedureFields({ agent }: { agent: Agent }) {
  const assigned = useSignal([...new Set(agent.workflows)]);
  const box = useRef<HTMLFieldSetElement>(null);
  const names = useProcedureNames().data.value;
  const held = assigned.value.map(bare);
  const offered = names?.filter((name) => !held.includes(name)) ?? [];
  const ofSlot = slotsOf(agent)[firstSlot(agent) - 1]?.workflows ?? [];

  function change(all: string[]) {
    assigned.value = all;
    box.current!.dispatchEvent(new Event("input", { bubbles: true }));
  }

  return (
    <fieldset ref={box}>
      <legend>Procedures</legend>
      <p class="muted">
        Each mission that it is given follows these, a step at a time. Write them under{" "}
        <a href={href("skills", "workflows")}>Skills</a>.
      </p>
      {assigned.value.map((name, at, all) => (
        <div key={name} class="procedure-assigned" role="group" aria-label={bare(name)}>
          <input type="hidden" name="workflows" value={name} />
          <div class="row">
            <strong class="clip grow">{bare(name)}</strong>
            {at > 0 && (
              <Button
                needs="admin"
                kind="quiet"
                icon="send"
                label={`Follow ${bare(name)} earlier`}
                onClick={() =>
                  change([...all.slice(0, at - 1), name, all[at - 1]!, ...all.slice(at + 1)])
                }
              />
            )}
            <Button
              needs="admin"
              kind="quiet"
              icon="close"
              label={`Stop following ${bare(name)}`}
              onClick={() => change(all.filter((other) => other !== name))}
            />
          </div>
          <StepsOfFile name={bare(name)} />
        </div>
      ))}
      {[...new Set(ofSlot.map(bare))]
        .filter((name) => !held.includes(name))
        .map((name) => (
          <div key={name} class="procedure-assigned" role="group" aria-label={name}>
            <div class="row">
              <strong class="clip grow">{name}</strong>
              <small class="muted">Comes with its active slot</small>
            </div>
            <StepsOfFile name={name} />
          </div>
        ))}
      {offered.length > 0 && (
        <select
          class="input"
          aria-label="Add a procedure"
          value=""
          onChange={({ currentTarget }) => {
            if (currentTarget.value) change([...assigned.value, currentTarget.value]);
            currentTarget.value = "";
          }}
        >
          <option value="">Add a procedure…</option>
          {offered.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      )}
    </fieldset>
  );
}
