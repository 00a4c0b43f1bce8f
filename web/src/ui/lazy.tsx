import type { ComponentType } from "preact";
import { useResource } from "../core/resource";
import { Await } from "./parts";

/** A component whose code is fetched when it is first drawn. */
export function lazy<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  return (props: Props) => (
    <Await from={useResource(load)}>{(Loaded) => <Loaded {...props} />}</Await>
  );
}
