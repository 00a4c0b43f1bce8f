import type { PageProps } from "../../shell/pages";
import { Sectioned, type Section } from "../../shell/Sectioned";
import { PageHead } from "../../ui/parts";
import { Egress, Trail } from "./Logs";
import { Privacy } from "./Privacy";
import { Quotas } from "./Quotas";
import "./security.css";

const SECTIONS: Section[] = [
  { name: "privacy", title: "Privacy", View: Privacy },
  { name: "quotas", title: "Quotas", View: Quotas },
  { name: "audit", title: "Audit trail", View: Trail, needs: "viewer everywhere" },
  { name: "egress", title: "Egress", View: Egress, needs: "viewer everywhere" },
];

export default function Security({ place }: PageProps) {
  return (
    <>
      <PageHead title="Security" />
      <Sectioned place={place} of={SECTIONS} />
    </>
  );
}
