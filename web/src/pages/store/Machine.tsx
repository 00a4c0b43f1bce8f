import { api } from "../../core/api";
import { useResource } from "../../core/resource";
import { Await, Stat } from "../../ui/parts";
import { amount } from "./store";

interface Profile {
  cpu_usage: number | null;
  memory_used: number | null;
  memory_total: number | null;
  vram_total: number | null;
  gpus: { name: string }[];
}

export function Machine() {
  const profile = useResource(() => api.get<Profile>("/system/compute-profile"), [], {
    every: 10_000,
  });
  return (
    <section class="card store-machine" aria-label="The engine's machine">
      <Await from={profile}>
        {({ cpu_usage, memory_used, memory_total, vram_total, gpus }) => (
          <>
            <Stat
              label="RAM"
              value={memory_total ? amount(memory_total) : "–"}
              note={memory_used ? `${amount(memory_used)} in use` : "Not known"}
            />
            <Stat
              label="GPU memory"
              value={vram_total ? amount(vram_total) : "–"}
              note={gpus.map(({ name }) => name).join(", ") || "No GPU found"}
            />
            <Stat
              label="Processor"
              value={cpu_usage == null ? "–" : `${Math.round(cpu_usage)}%`}
              note="in use"
            />
          </>
        )}
      </Await>
    </section>
  );
}
