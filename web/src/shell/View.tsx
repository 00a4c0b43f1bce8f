import { useEffect, useErrorBoundary, useMemo } from "preact/hooks";
import { link } from "../core/live";
import { Resource } from "../core/resource";
import { may } from "../core/rights";
import { href, placeOf } from "../core/tabs";
import { Button } from "../ui/Button";
import { Await, Empty, Notice } from "../ui/parts";
import { pageNamed } from "./pages";

/** Only a reload helps after an upgrade, or in a browser that remembers a failed import. */
function Unloaded() {
  return (
    <Notice tone="bad">
      This page could not be loaded: the engine was away, or has been upgraded.{" "}
      <Button disabled={link.value !== "online"} onClick={() => location.reload()}>
        Reload the window
      </Button>
    </Notice>
  );
}

/** Shows the page or panel at an address, loading its code first. A fault stays inside it. */
export function View({ address }: { address: string }) {
  const place = useMemo(() => placeOf(address), [address]);
  const row = pageNamed(place.page);
  const code = useMemo(() => row && new Resource(() => row.load()), [row]);
  const [fault, recover] = useErrorBoundary((error) => reportError(error)) as [
    Error | undefined,
    () => void,
  ];

  useEffect(() => code?.watch(), [code]);
  if (!code)
    return (
      <Empty icon="search" title="There is no such page">
        <Button href={href("operations")}>Go to Operations</Button>
      </Empty>
    );
  if (!may(row?.needs))
    return (
      <Empty icon="lock" title="Your role or clusters do not include this page">
        Ask an admin if you need it.
      </Empty>
    );
  if (code.error.value) return <Unloaded />;
  if (fault)
    return (
      <Notice tone="bad">
        This view failed: {fault.message} <Button onClick={recover}>Try again</Button>
      </Notice>
    );
  return <Await from={code}>{({ default: Page }) => <Page place={place} />}</Await>;
}
