/** Providers and models, as the API shows them. */
import { api } from "./api";
import { CHANGED } from "./engine";
import { useResource } from "./resource";

export interface Provider {
  id: string;
  name: string;
  protocol: string;
  base_url: string;
  locality: "local" | "cloud";
  key_setting?: string | null;
  key_from_settings: boolean;
  has_api_key: boolean;
  has_custom_headers: boolean;
}

export interface Prices {
  input_usd_per_mtok: number;
  output_usd_per_mtok: number;
}

export interface Capabilities {
  supports_tools?: boolean | null;
  context_window?: number | null;
  max_output_tokens?: number | null;
}

export interface Model extends Partial<Record<keyof Prices, number | null>> {
  id: string;
  name: string;
  provider_id: string;
  provider: string;
  capabilities: Capabilities;
  learned: Capabilities;
  discovered: boolean;
  price: Prices | null;
}

export interface Registry {
  providers: Provider[];
  models: Model[];
}

async function load(): Promise<Registry> {
  const [providers, models] = await Promise.all([
    api.get<Provider[]>("/infra/providers"),
    api.get<Model[]>("/infra/models"),
  ]);
  return { providers, models };
}

/** No event tells of a discovered model, so it also looks now and then. */
export const useRegistry = () => useResource(load, [], { on: [CHANGED], every: 10_000 });

export const modelsOf = ({ models }: Registry, providerId: string): Model[] =>
  models.filter((model) => model.provider_id === providerId);

export const lacksKey = (provider: Provider): boolean =>
  Boolean(provider.key_setting) &&
  !provider.has_api_key &&
  !provider.has_custom_headers &&
  provider.locality === "cloud";

/** One of the vendors that every engine lists, with nothing set up for it yet. */
export const isUnusedPreset = (registry: Registry, provider: Provider): boolean =>
  provider.id === provider.protocol &&
  modelsOf(registry, provider.id).length === 0 &&
  (lacksKey(provider) || (provider.id === "ollama" && !provider.has_api_key));

/** [id, label] for a list to choose from, those that are set up first. */
export function providerChoices(registry: Registry): [string, string][] {
  const choices = (unused: boolean) =>
    registry.providers
      .filter((provider) => isUnusedPreset(registry, provider) === unused)
      .map(({ id, name }): [string, string] => [id, unused ? `${name} (not set up)` : name]);
  return [...choices(false), ...choices(true)];
}
