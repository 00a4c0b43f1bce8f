import { may } from "../../core/rights";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { PageHead, Sections } from "../../ui/parts";
import { SECTIONS } from "./sections";

export default function Memory({ place }: PageProps) {
  const sections = SECTIONS.filter(({ needs }) => may(needs));
  const { name, View } = sections.find((one) => one.name === place.parts[0]) ?? sections[0]!;
  return (
    <>
      <PageHead
        title="Memory"
        about="What agents can look up, and are reminded of for each task."
      />
      <Sections
        current={href("memory", name)}
        links={sections.map((one) => [href("memory", one.name), one.title])}
      />
      <View place={place} />
    </>
  );
}
