import { api, path } from "../../core/api";
import { pending } from "../../core/engine";
import { useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { Approval } from "../../core/types";
import type { PageProps } from "../../shell/pages";
import { Await, Badge, PageHead, Sections } from "../../ui/parts";
import { ApprovalCard } from "./ApprovalCard";
import { DECISION_EVENTS } from "./decide";
import { Ledger } from "./Ledger";
import { Policies } from "./Policies";
import { Waiting } from "./Waiting";

function One({ id }: { id: string }) {
  const approval = useResource(() => api.get<Approval>(path`/oversight/${id}`), [id], {
    on: DECISION_EVENTS,
  });
  return <Await from={approval}>{(found) => <ApprovalCard approval={found} />}</Await>;
}

export default function Oversight({ place }: PageProps) {
  const [section] = place.parts;
  const waiting = pending.data.value?.length ?? 0;

  return (
    <>
      <PageHead title="Oversight" />
      <Sections
        current={href("oversight", ...place.parts)}
        links={[
          [href("oversight"), ["Waiting", waiting > 0 && <Badge tone="warn">{waiting}</Badge>]],
          [href("oversight", "ledger"), "Ledger"],
          [href("oversight", "policies"), "Policies"],
        ]}
      />
      {!section ? (
        <Await from={pending}>{(approvals) => <Waiting approvals={approvals} />}</Await>
      ) : section === "ledger" ? (
        <Ledger page={place.query.get("page")} />
      ) : section === "policies" ? (
        <Policies />
      ) : (
        <One id={section} />
      )}
    </>
  );
}
