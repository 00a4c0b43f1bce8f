import { useSignal } from "@preact/signals";
import { api, ApiError } from "../../core/api";
import { go, href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { PageHead, Sections } from "../../ui/parts";
import { Browse } from "./Browse";
import { Export } from "./Export";
import { Installed } from "./Installed";
import { Offer } from "./Offer";
import { previewAddress, ROUTE } from "./templates";

function repositoryIn(values: Values): string {
  const url = values.text("repository_url");
  if (!url) throw new ApiError("Say where the template is.", 422, "repository_url");
  return url;
}

function Elsewhere({ onClose }: { onClose: () => void }) {
  async function preview(values: Values) {
    const source = { repository_url: repositoryIn(values), path: values.text("path") };
    go(previewAddress(source, values.text("cluster_id")));
    onClose();
  }

  async function list(values: Values) {
    await api.post(`${ROUTE}/refresh`, { repository_url: repositoryIn(values) });
    go(href("templates"));
    onClose();
  }

  return (
    <Dialog title="From a repository or folder" onClose={onClose}>
      <Form onSubmit={preview} action="Preview" also={{ action: "Use as the registry", run: list }}>
        <Field
          name="repository_url"
          label="Repository or folder"
          placeholder="https://example.com/templates.git"
          hint="A git address, or the full path of a folder on the engine's machine."
        />
        <Field
          name="path"
          label="Path inside it"
          placeholder="Optional"
          hint="The folder that holds swarm.json."
        />
        <Field name="cluster_id" label="New cluster's id" placeholder="The template's own" />
      </Form>
    </Dialog>
  );
}

export default function Templates({ place }: PageProps) {
  const open = useSignal<"elsewhere" | "export" | null>(null);
  const close = () => (open.value = null);
  const from = place.query.get("from");

  return (
    <>
      <PageHead title="Template store" about="A team for your trade, in a cluster of its own.">
        <Button icon="upload" onClick={() => (open.value = "export")}>
          Export a cluster
        </Button>
        <Button icon="plus" onClick={() => (open.value = "elsewhere")}>
          From a repository
        </Button>
      </PageHead>
      <Sections
        current={href("templates", ...place.parts)}
        links={[
          [href("templates"), "Browse"],
          [href("templates", "installed"), "Installed"],
        ]}
      />
      {place.parts[0] === "installed" ? <Installed /> : <Browse />}
      {from && (
        <Offer
          key={String(place.query)}
          source={{ repository_url: from, path: place.query.get("path") ?? "" }}
          cluster={place.query.get("cluster") ?? undefined}
          onClose={() => go(href("templates"))}
        />
      )}
      {open.value === "elsewhere" && <Elsewhere onClose={close} />}
      {open.value === "export" && <Export onClose={close} />}
    </>
  );
}
