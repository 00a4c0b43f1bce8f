import type { ComponentType } from "preact";
import { may, type Need } from "../core/rights";
import { href } from "../core/tabs";
import { Sections } from "../ui/parts";
import type { PageProps } from "./pages";

export interface Section {
  name: string;
  title: string;
  needs?: Need;
  /** How many things in it wait for a person. */
  waiting?: () => number | undefined;
  /** What follows the name in the address is its own: `place.parts[1]` onwards, and the query. */
  View: ComponentType<PageProps>;
}

const labelOf = ({ title, waiting }: Section) => (waiting?.() ? `${title} (${waiting()})` : title);

/** The body of a page whose sections are each at #/PAGE/NAME. The first is shown by default. */
export function Sectioned({ place, of }: PageProps & { of: Section[] }) {
  const sections = of.filter(({ needs }) => may(needs));
  const { name, View } = sections.find((one) => one.name === place.parts[0]) ?? sections[0]!;

  return (
    <>
      <Sections
        current={href(place.page, name)}
        links={sections.map((one) => [href(place.page, one.name), labelOf(one)])}
      />
      <View place={place} />
    </>
  );
}
