import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { PageHead, Sections } from "../../ui/parts";
import { Egress, Trail } from "./Logs";
import { Privacy } from "./Privacy";
import { Quotas } from "./Quotas";
import "./security.css";

const SECTIONS = [
  { name: "privacy", title: "Privacy", View: Privacy },
  { name: "quotas", title: "Quotas", View: Quotas },
  { name: "audit", title: "Audit trail", View: Trail },
  { name: "egress", title: "Egress", View: Egress },
] as const;

export default function Security({ place }: PageProps) {
  const { name, View } = SECTIONS.find((one) => one.name === place.parts[0]) ?? SECTIONS[0];
  return (
    <>
      <PageHead title="Security" />
      <Sections
        current={href("security", name)}
        links={SECTIONS.map((one) => [href("security", one.name), one.title])}
      />
      <View place={place} />
    </>
  );
}
