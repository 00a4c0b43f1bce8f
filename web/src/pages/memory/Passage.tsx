import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Badge, Time } from "../../ui/parts";
import "./memory.css";

export interface Entry {
  id: string;
  text: string;
  /** In seconds. */
  timestamp: number;
  mission_id: string | null;
  untrusted: boolean;
  origin?: string | null;
  shared?: boolean;
}

export const isForeign = ({ origin }: Entry): boolean => origin?.startsWith("node:") ?? false;

const SHORT_CHARACTERS = 600;

interface Props {
  entry: Entry;
  source?: ComponentChildren;
  actions?: ComponentChildren;
}

/** A note or a hit, as an item of a `memory-list`. */
export function Passage({ entry, source, actions }: Props) {
  const open = useSignal(false);
  const long = entry.text.length > SHORT_CHARACTERS;
  return (
    <li>
      <div class="row">
        {source}
        {isForeign(entry) && <Badge>From another node</Badge>}
        {entry.untrusted && (
          <Badge tone="warn" title="Strangers may have written it, and agents are told so">
            Untrusted
          </Badge>
        )}
        <small class="muted grow">
          <Time at={new Date(entry.timestamp * 1000).toISOString()} />
          {entry.mission_id && (
            <>
              , in <a href={href("missions", entry.mission_id)}>a mission</a>
            </>
          )}
        </small>
        {actions}
      </div>
      <p class="memory-text">
        {long && !open.value ? `${entry.text.slice(0, SHORT_CHARACTERS)}…` : entry.text}
      </p>
      {long && (
        <Button kind="quiet" onClick={() => (open.value = !open.value)}>
          {open.value ? "Show less" : "Show all"}
        </Button>
      )}
    </li>
  );
}
