/** What the first-run guide remembers, and the changes that it makes to the engine. */
import { api, ApiError, path, unlessMissing } from "../../../core/api";
import { health } from "../../../core/engine";
import { stored } from "../../../core/stored";
import type { Values } from "../../../ui/Form";

export interface Provider {
  id: string;
  name: string;
  protocol: string;
  base_url: string | null;
  key_setting?: string | null;
}

interface Guide {
  dismissed?: boolean;
  /** The mission that the guide started. */
  mission?: string;
  /** The id of the provider that the guide connected. */
  provider?: string;
}

export const guide = stored<Guide>("first-run", {});
export const remember = (change: Guide): void => void (guide.value = { ...guide.value, ...change });

/** The id under which a server given by its address is stored. */
export const OWN_SERVER = "my-server";

const providerPath = (id: string) => path`/infra/providers/${id}`;
const modelPath = (provider: string) => path`/infra/models/${`${provider}-default`}`;

/** Takes back the connection that the guide made, which could otherwise stay the default. */
export async function disconnect(): Promise<void> {
  const id = guide.value.provider;
  const provider = id && (await api.get<Provider>(providerPath(id)).catch(unlessMissing));

  if (provider && id === OWN_SERVER) {
    await api.delete(providerPath(id));
  } else if (provider) {
    await api.put(providerPath(id), { ...provider, api_key: "" });
    await api.delete(modelPath(id)).catch(unlessMissing);
  }
  remember({ provider: undefined });
}

const refuse = (field: string, message: string) => new ApiError(message, 422, field);

function modelOf(values: Values) {
  const [input, output] = [
    values.number("input_usd_per_mtok"),
    values.number("output_usd_per_mtok"),
  ];
  if ((input === null) !== (output === null))
    throw refuse(
      `${input === null ? "input" : "output"}_usd_per_mtok`,
      "Give both prices, or neither.",
    );
  if (input !== null && !values.text("name"))
    throw refuse("name", "Name the model that has this price.");
  return { name: values.text("name"), input_usd_per_mtok: input, output_usd_per_mtok: output };
}

/** Stores a provider and the form's model, and refuses unless agents will now use them. */
export async function connect(provider: Provider, values: Values): Promise<void> {
  const { id, name } = provider;
  const model = modelOf(values);

  await api.put(providerPath(id), { ...provider, api_key: values.text("api_key") });
  if (guide.value.provider !== id) await disconnect();
  remember({ provider: id });

  if (model.name) {
    await api.put(modelPath(id), { ...model, provider_id: id });
    if (!(await api.get<{ price: object | null }>(modelPath(id))).price) {
      await api.delete(modelPath(id));
      throw refuse(
        "input_usd_per_mtok",
        "The engine has no price for this model, and needs one to keep to budgets. Write 0 if it is free.",
      );
    }
  } else {
    await api.delete(modelPath(id)).catch(unlessMissing);
  }

  await health.refresh();
  const { default_model: used, degraded_reason: reason } = health.data.value ?? {};
  if (used?.provider === id) return;
  if (used)
    throw new ApiError(
      `${name} is saved, but agents still use ${used.provider}, which comes first. Remove that one under Providers or from .env, or choose each agent's model under Hierarchy.`,
    );
  if (!model.name && reason?.includes("no model"))
    throw refuse("name", `Name the model to use at ${name}.`);
  throw new ApiError(reason ?? "The engine still has no model.");
}
