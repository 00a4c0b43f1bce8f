/** #/voice is for talking; #/voice/voices lists the engines, and each agent's voice. */
import { useContext } from "preact/hooks";
import { api } from "../../core/api";
import { agents, CHANGED } from "../../core/engine";
import { Shown, useResource } from "../../core/resource";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Await, PageHead, Sections } from "../../ui/parts";
import { Casting } from "./Casting";
import { Speaking } from "./Speaking";
import type { Voices } from "./speech";
import "./voice.css";

/** No event says that an engine was installed. */
const RECHECK_MS = 10_000;

export default function Voice({ place }: PageProps) {
  const casting = place.parts[0] === "voices";
  const shown = useContext(Shown);
  const voices = useResource(() => api.get<Voices>("/engine/voices"), [], {
    on: [CHANGED],
    every: RECHECK_MS,
  });

  return (
    <>
      <PageHead title="Voice" about="Speak to an agent or a cluster, and hear the answer." />
      <Sections
        current={casting ? href("voice", "voices") : href("voice")}
        links={[
          [href("voice"), "Talk"],
          [href("voice", "voices"), "Voices"],
        ]}
      />
      <Await from={agents}>
        {(all) => (
          <Await from={voices}>
            {(known) => (
              <>
                <div class="stack" hidden={casting}>
                  <Shown.Provider value={shown && !casting}>
                    <Speaking agents={all} voices={known} />
                  </Shown.Provider>
                </div>
                {casting && <Casting agents={all} voices={known} />}
              </>
            )}
          </Await>
        )}
      </Await>
    </>
  );
}
