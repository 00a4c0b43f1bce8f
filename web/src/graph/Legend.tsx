import { MISSION, STATES } from "./nodes";

export function Legend() {
  return (
    <ul class="graph-legend" aria-label="Legend">
      {STATES.slice(0, MISSION).map(({ word, tone }) => (
        <li key={word}>
          <span class={`graph-key tone-${tone}`} />
          {word}
        </li>
      ))}
      {[
        ["specialist", "Specialist"],
        ["mission", "Mission"],
        ["ring", "Budget left"],
        ["work", "Works for"],
        ["line", "Reports to"],
      ].map(([shape, word]) => (
        <li key={word}>
          <span class={`graph-key graph-key-${shape}`} />
          {word}
        </li>
      ))}
    </ul>
  );
}
