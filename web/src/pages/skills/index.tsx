import type { PageProps } from "../../shell/pages";
import { Sectioned } from "../../shell/Sectioned";
import { PageHead } from "../../ui/parts";
import { Import } from "./Import";
import { SECTIONS } from "./sections";

export default function Skills({ place }: PageProps) {
  return (
    <>
      <PageHead title="Skills">
        <Import />
      </PageHead>
      <Sectioned place={place} of={SECTIONS} />
    </>
  );
}
