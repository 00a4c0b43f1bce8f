import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { PageHead, Sections } from "../../ui/parts";
import { SECTIONS } from "./sections";

export default function Memory({ place }: PageProps) {
  const { name, View } = SECTIONS.find((one) => one.name === place.parts[0]) ?? SECTIONS[0];
  return (
    <>
      <PageHead
        title="Memory"
        about="What agents can look up, and are reminded of for each task."
      />
      <Sections
        current={href("memory", name)}
        links={SECTIONS.map((one) => [href("memory", one.name), one.title])}
      />
      <View place={place} />
    </>
  );
}
