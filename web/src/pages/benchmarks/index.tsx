import { useSignal } from "@preact/signals";
import { api } from "../../core/api";
import { CHANGED } from "../../core/engine";
import { useResource } from "../../core/resource";
import { Await, PageHead } from "../../ui/parts";
import { Calls } from "./Calls";
import type { Result } from "./results";
import { Tests } from "./Tests";
import { Timeline } from "./Timeline";
import "./benchmarks.css";

export default function Benchmarks() {
  const results = useResource(() => api.get<Result[]>("/benchmarks"), [], { on: [CHANGED] });
  const only = useSignal("");

  async function show(result: Result) {
    await results.refresh();
    if (only.value) only.value = result.test_id;
  }

  return (
    <>
      <PageHead
        title="Benchmarks"
        about="Measured on this engine as it runs. A benchmark calls no model and spends nothing."
      />
      <Tests results={results} onResult={show} />
      <Await from={results}>{(all) => <Timeline all={all} only={only} />}</Await>
      <Calls onResult={show} />
    </>
  );
}
