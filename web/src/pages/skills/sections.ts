/** The sections of the Skills page, each at #/skills/<name>. The first is shown by default. */
import type { ComponentType } from "preact";
import type { PageProps } from "../../shell/pages";
import { Tools } from "./Tools";

interface Section {
  name: string;
  title: string;
  /** What follows the name in the address is its own: `place.parts[1]` onwards, and the query. */
  View: ComponentType<PageProps>;
}

// prettier-ignore
export const SECTIONS: [Section, ...Section[]] = [
  { name: "tools", title: "Tools", View: Tools },
];
