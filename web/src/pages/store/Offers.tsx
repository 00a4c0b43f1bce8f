import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Icon } from "../../ui/Icon";
import { Badge, type Tone } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { Bar } from "./Downloads";
import { amount, pullOf, type Offer, type Pulls } from "./store";

const fits: Record<Offer["fit"], [Tone, string]> = {
  gpu: ["good", "Fits the GPU"],
  cpu: ["busy", "Fits in RAM"],
  no: ["warn", "Too large"],
  unknown: ["plain", "Fit not known"],
};

function Action({ offer, pulls }: { offer: Offer; pulls: Pulls }) {
  const underWay = pullOf(pulls, offer.tag);

  async function pull() {
    const question = {
      title: `Pull ${offer.name}?`,
      text: `It is too large to run on this machine. ${offer.fit_why ?? ""}`,
      action: "Pull anyway",
    };
    if (offer.fit === "no" && !(await confirm(question))) return;
    await pulls.start(offer.tag);
    toast(`Pulling ${offer.tag}.`);
  }

  if (underWay) return <Bar pull={underWay} />;
  if (offer.installed)
    return (
      <Badge tone="good">
        <Icon name="check" />
        Installed
      </Badge>
    );
  return (
    <Button icon="download" label={`Pull ${offer.name}`} onClick={pull}>
      Pull
    </Button>
  );
}

export function Offers({ offers, pulls }: { offers: Offer[]; pulls: Pulls }) {
  return (
    <ul class="store-offers" aria-label="Models">
      {offers.map((offer) => {
        const [tone, fit] = fits[offer.fit] ?? fits.unknown;
        return (
          <li key={offer.id}>
            <div class="store-about">
              <div class="row">
                <strong>{offer.name}</strong>
                {offer.tags.map((tag) => (
                  <Badge key={tag}>{tag}</Badge>
                ))}
              </div>
              {offer.description && <p class="muted">{offer.description}</p>}
              {offer.tag !== offer.name && <code class="muted">{offer.tag}</code>}
            </div>
            <div class="store-fit">
              <div class="row">
                <Badge tone={tone}>{fit}</Badge>
                {!!offer.size_bytes && (
                  <small>
                    {offer.estimated && "about "}
                    {amount(offer.size_bytes)}
                  </small>
                )}
              </div>
              <small class="muted">{offer.fit_why}</small>
            </div>
            <div class="store-action">
              <Action offer={offer} pulls={pulls} />
            </div>
          </li>
        );
      })}
    </ul>
  );
}
