import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { clock, count } from "../../core/format";
import { Button } from "../../ui/Button";
import { Card, Notice } from "../../ui/parts";
import { save } from "../../core/files";

interface Findings {
  status: "SECURE" | "TAMPERED";
  verified_count: number;
  total_count: number;
  unsigned_count: number;
  problems: string[];
  notes: string[];
  head: { size: number; root: string } | null;
  public_key: string;
}

function Report({ found, at }: { found: Findings; at: number }) {
  const { head, unsigned_count } = found;
  const intact = found.status === "SECURE";
  const sentences = [...found.problems, ...found.notes];

  return (
    <>
      <Notice tone={intact ? "good" : "bad"}>
        <strong>{intact ? "The log is intact." : "The log has been tampered with."}</strong>{" "}
        {count(found.verified_count)} of {count(found.total_count)} entries held at {clock(at)}.
        {unsigned_count > 0 && ` Not signed yet: the newest ${count(unsigned_count)}.`}
        {sentences.length > 0 && (
          <ul class="security-findings">
            {sentences.map((sentence) => (
              <li key={sentence}>{sentence}</li>
            ))}
          </ul>
        )}
      </Notice>
      {head && (
        <>
          <dl class="security-facts">
            <dt>Root</dt>
            <dd class="mono">{head.root}</dd>
            <dt>Trusted key</dt>
            <dd class="mono">{found.public_key}</dd>
          </dl>
          <div class="row">
            <Button
              icon="download"
              onClick={() => save(`audit-head-${head.size}.json`, `${JSON.stringify(head)}\n`)}
            >
              Download the head
            </Button>
            <span class="muted">Kept on another machine, it can show a later rewrite.</span>
          </div>
        </>
      )}
    </>
  );
}

export function Verify({ onChecked }: { onChecked: () => void }) {
  const report = useSignal<{ found: Findings; at: number } | null>(null);

  async function verify() {
    report.value = null;
    const found = await api.get<Findings>("/oversight/security/integrity");
    report.value = { found, at: Date.now() };
    onChecked();
  }

  return (
    <Card
      title="Integrity"
      actions={
        <Button kind="primary" icon="shield" onClick={verify}>
          Verify
        </Button>
      }
    >
      <div class="stack" aria-live="polite">
        {report.value ? (
          <Report {...report.value} />
        ) : (
          <p class="muted">
            Verify reads the whole log and checks it against the signed head, to find any entry that
            was changed, moved or removed.
          </p>
        )}
      </div>
    </Card>
  );
}
