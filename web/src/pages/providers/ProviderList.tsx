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

export function ProviderList({ registry }: { registry: Registry }) {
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
            <li key={provider.id}>
              <div class="providers-name">
                <strong class="clip">{provider.name}</strong>
                <span class="clip mono muted">{provider.base_url}</span>
              </div>
              <div class="row">
                <Badge>{provider.locality === "local" ? "Local" : "Cloud"}</Badge>
                <Key provider={provider} />
                {provider.has_custom_headers && <Badge>Custom headers</Badge>}
                {!!provider.concurrency && <Badge>{provider.concurrency} at a time</Badge>}
                <Badge>{plural(modelsOf(registry, provider.id).length, "model")}</Badge>
              </div>
              <Button
                kind="quiet"
                icon="edit"
                label={`Edit ${provider.name}`}
                href={href("providers", "provider", provider.id)}
              />
            </li>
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
