import { may } from "../../core/rights";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { PageHead, Sections } from "../../ui/parts";
import { Import } from "./Import";
import { SECTIONS } from "./sections";

export default function Skills({ place }: PageProps) {
  const sections = SECTIONS.filter(({ needs }) => may(needs));
  const { name, View } = sections.find((one) => one.name === place.parts[0]) ?? sections[0]!;
  return (
    <>
      <PageHead title="Skills">
        <Import />
      </PageHead>
      <Sections
        current={href("skills", name)}
        links={sections.map((one) => [
          href("skills", one.name),
          one.waiting?.() ? `${one.title} (${one.waiting()})` : one.title,
        ])}
      />
      <View place={place} />
    </>
  );
}
