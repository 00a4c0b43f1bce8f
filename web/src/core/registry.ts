/** Providers and models, as the API shows them. */
import { api } from "./api";
import { CHANGED } from "./engine";
import { useResource } from "./resource";
import type { Rates } from "./types";

export interface Provider {
  id: string;
  name: string;
  icon: string | null;
  protocol: string;
  base_url: string;
  locality: "local" | "cloud";
  key_setting?: string | null;
  key_from_settings: boolean;
  has_api_key: boolean;
  has_custom_headers: boolean;
  concurrency: number | null;
  audio_model: string | null;
}

export interface Prices {
  input_usd_per_mtok: number;
  output_usd_per_mtok: number;
  cached_usd_per_mtok: number;
  cache_write_usd_per_mtok: number;
}

export interface Capabilities {
  supports_tools?: boolean | null;
  supports_vision?: boolean | null;
  supports_reasoning?: boolean | null;
  context_window?: number | null;
  max_output_tokens?: number | null;
}

export interface Model extends Rates, Partial<Record<keyof Prices, number | null>> {
  id: string;
  name: string;
  provider_id: string;
  provider: string;
  capabilities: Capabilities;
  /** Those that the operator stated. */
  given_capabilities: Capabilities | null;
  discovered: boolean;
  modality: string;
  /** If it is retired: the model used in its place. */
  successor: string | null;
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

export const providerName = ({ providers }: Registry, id: string): string =>
  providers.find((provider) => provider.id === id)?.name ?? id;

const SELF_HOSTED = ["ollama", "llamacpp", "vllm", "lmstudio"];

export const lacksKey = (provider: Provider): boolean =>
  Boolean(provider.key_setting) &&
  !SELF_HOSTED.includes(provider.protocol) &&
  !provider.has_api_key &&
  !provider.has_custom_headers &&
  provider.locality === "cloud";

/** One of the vendors that every engine lists, with nothing set up for it yet. */
export const isUnusedPreset = (registry: Registry, provider: Provider): boolean =>
  provider.id === provider.protocol &&
  modelsOf(registry, provider.id).length === 0 &&
  (lacksKey(provider) || !provider.base_url || (provider.id === "ollama" && !provider.has_api_key));

/** [id, label] for a list to choose from, those that are set up first. */
export function providerChoices(registry: Registry): [string, string][] {
  const choices = (unused: boolean) =>
    registry.providers
      .filter((provider) => isUnusedPreset(registry, provider) === unused)
      .map(({ id, name }): [string, string] => [id, unused ? `${name} (not set up)` : name]);
  return [...choices(false), ...choices(true)];
}
