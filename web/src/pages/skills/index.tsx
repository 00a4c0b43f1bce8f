import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { PageHead, Sections } from "../../ui/parts";
import { Import } from "./Import";
import { SECTIONS } from "./sections";

export default function Skills({ place }: PageProps) {
  const { name, View } = SECTIONS.find((one) => one.name === place.parts[0]) ?? SECTIONS[0];
  return (
    <>
      <PageHead title="Skills">
        <Import />
      </PageHead>
      <Sections
        current={href("skills", name)}
        links={SECTIONS.map((one) => [
          href("skills", one.name),
          one.waiting?.() ? `${one.title} (${one.waiting()})` : one.title,
        ])}
      />
      <View place={place} />
    </>
  );
}
