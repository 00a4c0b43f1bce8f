import { useSignal } from "@preact/signals";
import { asApiError } from "../core/api";
import { terminalHistory as past } from "../core/settings";
import { Icon } from "../ui/Icon";
import { Choices, stepped } from "./Choices";
import { completions, runLine } from "./commands";
import { showLog } from "./Observability";

const MOST_REMEMBERED = 100;

export function Terminal() {
  const line = useSignal("");
  const draft = useSignal("");
  const recalled = useSignal(-1);
  const chosen = useSignal(-1);
  const offering = useSignal(false);
  const problem = useSignal("");
  const offers = offering.value ? completions(line.value) : [];

  function type(text: string) {
    line.value = draft.value = text;
    recalled.value = chosen.value = -1;
    offering.value = true;
    problem.value = "";
  }

  function recall(step: number) {
    recalled.value = Math.max(-1, Math.min(recalled.value + step, past.value.length - 1));
    line.value = past.value[recalled.value] ?? draft.value;
    offering.value = false;
  }

  async function run() {
    const text = line.value.trim();
    if (!text) return;
    past.value = [text, ...past.value.filter((other) => other !== text)].slice(0, MOST_REMEMBERED);
    type("");
    try {
      await runLine(text);
      showLog();
    } catch (error) {
      line.value ||= text;
      problem.value = asApiError(error).message;
    }
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const offer = offers[chosen.value];

    if (event.isComposing) return;
    if (step && offers.length) chosen.value = stepped(chosen.value, step, offers.length);
    else if (step) recall(-step);
    else if (event.key === "Tab" && !event.shiftKey && offers[0]) type((offer ?? offers[0]).line);
    else if (event.key === "Enter" && offer) type(offer.line);
    else if (event.key === "Enter") void run();
    else if (event.key === "Escape") offering.value = false;
    else return;
    event.preventDefault();
  }

  return (
    <footer class="terminal">
      {offers.length > 0 && (
        <Choices
          id="completions"
          label="Completions"
          items={offers}
          chosen={chosen.value}
          onPick={(offer) => type(offer.line)}
        />
      )}
      {problem.value && (
        <p class="terminal-problem" role="alert">
          {problem.value}
        </p>
      )}
      <Icon name="terminal" />
      <input
        aria-label="Terminal"
        role="combobox"
        aria-expanded={offers.length > 0}
        aria-autocomplete="list"
        aria-controls="completions"
        aria-activedescendant={offers[chosen.value] && `completions-${chosen.value}`}
        placeholder="Type / for commands"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={line.value}
        onInput={(event) => type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        onBlur={() => (offering.value = false)}
      />
    </footer>
  );
}
