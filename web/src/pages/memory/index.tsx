import type { PageProps } from "../../shell/pages";
import { Sectioned } from "../../shell/Sectioned";
import { PageHead } from "../../ui/parts";
import { SECTIONS } from "./sections";

export default function Memory({ place }: PageProps) {
  return (
    <>
      <PageHead
        title="Memory"
        about="What agents can look up, and are reminded of for each task."
      />
      <Sectioned place={place} of={SECTIONS} />
    </>
  );
}
