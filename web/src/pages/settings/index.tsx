import { may } from "../../core/rights";
import { theme } from "../../core/settings";
import { href } from "../../core/tabs";
import { Button } from "../../ui/Button";
import { Card, PageHead } from "../../ui/parts";
import { Connection } from "./Connection";
import { EngineSettings } from "./EngineSettings";
import { Gateway } from "./Gateway";
import { Limits } from "./Limits";
import { Notifications } from "./Notifications";
import { Storage } from "./Storage";
import "./settings.css";

const themes = [
  ["system", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

export default function Settings() {
  return (
    <>
      <PageHead
        title="Settings"
        about="This browser's connection and look, and the engine's limits."
      />
      <Connection />
      <Card title="Appearance">
        <div class="row" role="group" aria-label="Theme">
          {themes.map(([name, label]) => (
            <Button
              key={name}
              icon={theme.value === name ? "check" : undefined}
              pressed={theme.value === name}
              onClick={() => (theme.value = name)}
            >
              {label}
            </Button>
          ))}
        </div>
      </Card>
      <Gateway />
      {may("admin") && <Notifications />}
      <Limits />
      {may("admin") && <Storage />}
      {may("admin") && <EngineSettings />}
      <p class="muted">
        Ready-made teams are in the <a href={href("templates")}>store of templates</a>.
      </p>
    </>
  );
}
