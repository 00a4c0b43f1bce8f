import { useEffect } from "preact/hooks";
import { api, path } from "../../core/api";
import { plural } from "../../core/format";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Badge, Card, Empty } from "../../ui/parts";
import {
  isUnusedPreset,
  lacksKey,
  modelsOf,
  type Provider,
  type Registry,
} from "../../core/registry";
import { toast } from "../../ui/toast";
import { Trace, useTrace } from "./Trace";

function Key({ provider }: { provider: Provider }) {
  if (provider.key_from_settings)
    return (
      <Badge tone="good" title={provider.key_setting ?? undefined}>
        Key from the settings
      </Badge>
    );
  if (provider.has_api_key) return <Badge tone="good">Key stored</Badge>;
  return lacksKey(provider) ? <Badge tone="warn">Needs a key</Badge> : <Badge>No key</Badge>;
}

interface Props {
  registry: Registry;
  onChanged: () => Promise<void>;
}

function Row({ provider, registry, onChanged }: Props & { provider: Provider }) {
  const trace = useTrace();

  // What was found of another address or key would mislead.
  useEffect(trace.clear, [provider.base_url, provider.protocol, provider.has_api_key]);

  async function sync() {
    const route = path`/infra/providers/${provider.id}/sync`;
    const { message } = await api.post<{ message: string }>(route);
    await onChanged();
    toast(message);
  }

  return (
    <li>
      <div class="providers-name">
        <strong class="clip">
          {provider.icon && <span aria-hidden="true">{provider.icon} </span>}
          {provider.name}
        </strong>
        <span class="clip mono muted">{provider.base_url}</span>
      </div>
      <div class="row">
        <Badge>{provider.locality === "local" ? "Local" : "Cloud"}</Badge>
        <Key provider={provider} />
        {provider.has_custom_headers && <Badge>Custom headers</Badge>}
        {!!provider.concurrency && <Badge>{provider.concurrency} at a time</Badge>}
        <Badge>{plural(modelsOf(registry, provider.id).length, "model")}</Badge>
      </div>
      <div class="providers-actions">
        <Button onClick={() => trace.run(provider.id).then(onChanged)}>Test Trace</Button>
        <Button onClick={sync}>Sync models</Button>
        <Button
          kind="quiet"
          icon="edit"
          label={`Edit ${provider.name}`}
          href={href("providers", "provider", provider.id)}
        />
      </div>
      <Trace of={trace} />
    </li>
  );
}

export function ProviderList(props: Props) {
  const { registry } = props;
  const unused = registry.providers.filter((provider) => isUnusedPreset(registry, provider));
  const configured = registry.providers.filter((provider) => !unused.includes(provider));

  return (
    <Card flush title="Configured">
      {configured.length === 0 ? (
        <Empty icon="plug" title="No provider is set up">
          Choose a vendor below and paste its key, or add a server of your own.
        </Empty>
      ) : (
        <ul class="providers-list" aria-label="Configured providers">
          {configured.map((provider) => (
            <Row key={provider.id} provider={provider} {...props} />
          ))}
        </ul>
      )}
      {unused.length > 0 && (
        <details class="providers-presets" open={configured.length === 0}>
          <summary>{plural(unused.length, "vendor")} ready to set up</summary>
          <div class="row">
            {unused.map(({ id, name }) => (
              <Button key={id} href={href("providers", "provider", id)}>
                {name}
              </Button>
            ))}
          </div>
        </details>
      )}
    </Card>
  );
}
