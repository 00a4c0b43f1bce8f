/** #/providers, and over it a dialog at .../provider/ID or .../model/ID. With no id, it adds one. */
import { health } from "../../core/engine";
import { go, href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Await, Notice, PageHead } from "../../ui/parts";
import { Fallbacks } from "./Fallbacks";
import { ModelDialog } from "./ModelDialog";
import { ModelList } from "./ModelList";
import { ProviderDialog } from "./ProviderDialog";
import { ProviderList } from "./ProviderList";
import "./providers.css";
import { useRegistry, type Registry } from "../../core/registry";
import { UnlockPrompt } from "../../ui/Unlock";
import { VaultCard } from "./VaultCard";

function Editor({ parts, ...props }: { parts: string[]; registry: Registry; onDone: () => void }) {
  const [kind, id] = parts;
  const provider = props.registry.providers.find((one) => one.id === id);
  const model = props.registry.models.find((one) => one.id === id);

  if (kind === "provider" && (provider || !id))
    return <ProviderDialog key={id} provider={provider} {...props} />;
  if (kind === "model" && (model || !id)) return <ModelDialog key={id} model={model} {...props} />;
  return id ? <Notice tone="warn">“{id}” is not here. It may have been deleted.</Notice> : null;
}

export default function Providers({ place }: PageProps) {
  const registry = useRegistry();
  const state = health.data.value;

  function done() {
    go(href("providers"));
    void registry.refresh();
    void health.refresh();
  }

  return (
    <>
      <PageHead title="Providers" about="Where models run, their keys, and what they cost.">
        <Button kind="primary" icon="plus" href={href("providers", "provider")}>
          Add provider
        </Button>
      </PageHead>
      {state && !state.default_model && <Notice tone="warn">{state.degraded_reason}</Notice>}
      <Await from={registry}>
        {(data) => (
          <>
            <Editor parts={place.parts} registry={data} onDone={done} />
            <ProviderList registry={data} onChanged={registry.refresh} />
            <ModelList registry={data} />
            <Fallbacks registry={data} />
          </>
        )}
      </Await>
      <VaultCard />
      <UnlockPrompt />
    </>
  );
}
