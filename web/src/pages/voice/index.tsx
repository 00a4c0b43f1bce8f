/** #/voice is for talking; #/voice/voices lists the engines, and each agent's voice. */
import { useContext } from "preact/hooks";
import { agents } from "../../core/engine";
import { Shown } from "../../core/resource";
import { href } from "../../core/tabs";
import type { PageProps } from "../../shell/pages";
import { Await, PageHead, Sections } from "../../ui/parts";
import { Casting } from "./Casting";
import { Speaking } from "./Speaking";
import { useVoices } from "./speech";
import "./voice.css";

export default function Voice({ place }: PageProps) {
  const casting = place.parts[0] === "voices";
  const shown = useContext(Shown);
  const voices = useVoices();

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
                    <Speaking agents={all} usual={known} />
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
