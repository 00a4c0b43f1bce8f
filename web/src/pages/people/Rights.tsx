import { useSignal } from "@preact/signals";
import { ApiError } from "../../core/api";
import { clusterName, clusters } from "../../core/engine";
import { words } from "../../core/format";
import { may, ROLES, type Role } from "../../core/rights";
import { Check, Field, type Values } from "../../ui/Form";

/** Of a person or a token. */
export interface Rights {
  role: Role;
  clusters: string[] | null;
}

const ABOUT: Record<Role, string> = {
  admin: "Sets up the engine, its agents and its people.",
  operator: "Also starts and stops missions, and changes files, notes and schedules.",
  approver: "Reads, and decides what waits for a person.",
  viewer: "Reads.",
};

export const clustersOf = ({ clusters }: Rights): string =>
  clusters?.map(clusterName).join(", ") ?? "All";

export function rightsIn(values: Values): Rights {
  const limited = values.text("reach") === "some";
  const chosen = values.list("cluster");
  if (limited && chosen.length === 0)
    throw new ApiError("Tick at least one cluster.", 422, "reach");
  return { role: values.text("role") as Role, clusters: limited ? chosen : null };
}

export function RightsFields({ of, all }: { of: Rights; all: string }) {
  const role = useSignal(of.role);
  const limited = useSignal(of.clusters !== null);
  // A cluster that was deleted stays listed, or saving would drop it unasked.
  const ids = new Set([...(clusters.data.value ?? []).map(({ id }) => id), ...(of.clusters ?? [])]);

  return (
    <>
      <Field
        name="role"
        label="Role"
        value={of.role}
        options={ROLES.filter((one) => may(one)).map((one) => [one, words(one)])}
        hint={ABOUT[role.value]}
        onInput={(value) => (role.value = value as Role)}
      />
      {role.value !== "admin" && (
        <Field
          name="reach"
          label="Clusters"
          value={limited.value ? "some" : "all"}
          options={[
            ["all", all],
            ["some", "Only some"],
          ]}
          onInput={(value) => (limited.value = value === "some")}
        />
      )}
      {role.value !== "admin" && limited.value && (
        <fieldset aria-label="Limited to">
          {[...ids].map((id) => (
            <Check
              key={id}
              name="cluster"
              value={id}
              label={clusterName(id)}
              checked={of.clusters?.includes(id)}
            />
          ))}
        </fieldset>
      )}
    </>
  );
}
