/** An agent's question, and the ways to answer it. */
import { useRef } from "preact/hooks";
import type { Approval } from "../../core/types";
import { Button } from "../../ui/Button";
import { Exact } from "../../ui/Exact";
import { Field, Form } from "../../ui/Form";
import { decide } from "./decide";
import { holdAll, useSteady } from "./steady";

export function Question({ approval }: { approval: Approval }) {
  return (
    <p class="approval-question">
      <Exact text={String(approval.tool_call.params.question)} />
    </p>
  );
}

export function Answers({ approval }: { approval: Approval }) {
  const foot = useRef<HTMLDivElement>(null);
  const disabled = !useSteady(foot);
  const { options } = approval.tool_call.params;
  const offered = (Array.isArray(options) ? options : []).map(String).filter((one) => one.trim());
  const answer = (words: string) => decide(approval, "answered", { answer: words });

  return (
    <div class="approval-foot approval-answers" ref={foot}>
      {offered.map((option) => (
        <Button needs="approver" disabled={disabled} onClick={() => answer(option)}>
          <Exact text={option} />
        </Button>
      ))}
      <Form
        needs="approver"
        action="Answer"
        also={{
          action: "Decline",
          run: (values) =>
            decide(approval, "rejected", { reason: values.text("answer") }).then(holdAll),
        }}
        onSubmit={(values) => answer(values.text("answer")).then(holdAll)}
      >
        <Field
          name="answer"
          label={offered.length > 0 ? "Or in your own words" : "Your answer"}
          type="lines"
          rows={2}
        />
      </Form>
    </div>
  );
}
