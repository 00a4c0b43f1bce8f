import type { ComponentType } from "preact";
import { may, type Need } from "../../core/rights";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { PageHead, Sections } from "../../ui/parts";
import { Egress, Trail } from "./Logs";
import { Privacy } from "./Privacy";
import { Quotas } from "./Quotas";
import "./security.css";

interface Section {
  name: string;
  title: string;
  View: ComponentType<PageProps>;
  needs?: Need;
}

const SECTIONS: Section[] = [
  { name: "privacy", title: "Privacy", View: Privacy },
  { name: "quotas", title: "Quotas", View: Quotas },
  { name: "audit", title: "Audit trail", View: Trail, needs: "viewer everywhere" },
  { name: "egress", title: "Egress", View: Egress, needs: "viewer everywhere" },
];

export default function Security({ place }: PageProps) {
  const sections = SECTIONS.filter(({ needs }) => may(needs));
  const { name, View } = sections.find((one) => one.name === place.parts[0]) ?? sections[0]!;
  return (
    <>
      <PageHead title="Security" />
      <Sections
        current={href("security", name)}
        links={sections.map((one) => [href("security", one.name), one.title])}
      />
      <View place={place} />
    </>
  );
}
