import { useEffect, useErrorBoundary, useMemo } from "preact/hooks";
import { ApiError } from "../core/api";
import { Resource } from "../core/resource";
import { href, placeOf } from "../core/tabs";
import { Button } from "../ui/Button";
import { Await, Empty, Notice } from "../ui/parts";
import { pageNamed, type PageRow } from "./pages";

const UNLOADED = "This page could not be loaded. If the engine was upgraded, reload the window.";

async function load(row: PageRow) {
  return row.load().catch(() => Promise.reject(new ApiError(UNLOADED)));
}

/** Shows the page or panel at an address, loading its code first. A fault stays inside it. */
export function View({ address }: { address: string }) {
  const place = useMemo(() => placeOf(address), [address]);
  const row = pageNamed(place.page);
  const code = useMemo(() => row && new Resource(() => load(row)), [row]);
  const [fault, recover] = useErrorBoundary(reportError) as [Error | undefined, () => void];

  useEffect(() => void code?.refresh(), [code]);
  if (!code)
    return (
      <Empty icon="search" title="There is no such page">
        <Button href={href("operations")}>Go to Operations</Button>
      </Empty>
    );
  if (fault)
    return (
      <Notice tone="bad">
        This view failed: {fault.message} <Button onClick={recover}>Try again</Button>
      </Notice>
    );
  return <Await from={code}>{({ default: Page }) => <Page place={place} />}</Await>;
}
