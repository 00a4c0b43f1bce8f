/** The terminal bar's commands. A row feeds running, completion and help. */
import { api } from "../core/api";
import { agents, agentName, setPaused, startMission } from "../core/engine";
import { money, plural } from "../core/format";
import { clearLog, say } from "../core/log";
import type { Agent, Cluster } from "../core/types";

interface Command {
  name: string;
  /** What follows the name, for the help. Those that start with AGENT complete its name. */
  takes?: string;
  about: string;
  run: (rest: string) => unknown;
}

/** Names may hold spaces, so the longest name or id that the text starts with wins. */
async function takeAgent(text: string): Promise<[Agent, string]> {
  const fits = (await api.all<Agent>("/agents"))
    .flatMap((agent) => [agent.id, agent.name, `"${agent.name}"`].map((word) => ({ agent, word })))
    .filter(({ word }) => `${text} `.toLowerCase().startsWith(`${word} `.toLowerCase()))
    .sort((a, b) => b.word.length - a.word.length);
  const [best] = fits;

  if (!best)
    throw new Error(
      text ? `No agent's name starts “${text.slice(0, 40)}”. See /status.` : "Name an agent.",
    );
  if (
    best.word !== best.agent.id &&
    fits.some(
      ({ agent, word }) => agent !== best.agent && word.toLowerCase() === best.word.toLowerCase(),
    )
  )
    throw new Error(`Several agents are called ${best.agent.name}. Use an id from /status.`);
  return [best.agent, text.slice(best.word.length).trim()];
}

async function send(rest: string) {
  const [agent, message] = await takeAgent(rest);
  if (!message) throw new Error(`Say what ${agent.name} should do, after the name.`);
  const { warnings } = await startMission(agent.id, { message });
  say(`Task sent to ${agent.name}.`, "success");
  warnings?.forEach((warning) => say(warning, "warning"));
}

const pause = (paused: boolean) => async (rest: string) => {
  const [agent, more] = await takeAgent(rest);
  if (more) throw new Error(`No agent is called “${rest.slice(0, 40)}”. See /status.`);
  await setPaused(agent.id, paused);
  say(
    paused
      ? `${agent.name} is paused, and its runs are cancelled.`
      : `${agent.name} takes tasks again.`,
    "success",
  );
};

async function status() {
  for (const { name, id, status, costUsd } of await api.all<Agent>("/agents"))
    say(`${name} (${id}): ${status === "suspended" ? "paused" : status}, ${money(costUsd)} spent`);
}

async function swarmStatus() {
  for (const { name, id, members, lead } of await api.all<Cluster>("/clusters"))
    say(
      `${name} (${id}): ${plural(members.length, "agent")}${lead ? `, led by ${agentName(lead)}` : ""}`,
    );
}

const usage = ({ name, takes }: Command) => (takes ? `${name} ${takes}` : name);

const commands: Command[] = [
  { name: "/send", takes: "AGENT MESSAGE", about: "Give an agent a task", run: send },
  {
    name: "/pause",
    takes: "AGENT",
    about: "Cancel its runs and refuse it tasks",
    run: pause(true),
  },
  { name: "/resume", takes: "AGENT", about: "Let it take tasks again", run: pause(false) },
  { name: "/status", about: "List the agents", run: status },
  { name: "/swarm status", about: "List the clusters", run: swarmStatus },
  { name: "/clear", about: "Clear the system log", run: clearLog },
  {
    name: "/help",
    about: "List the commands",
    run: () => commands.forEach((one) => say(`${usage(one)}: ${one.about}`)),
  },
];

const commandOf = (line: string) =>
  commands.find(({ name }) => `${line} `.toLowerCase().startsWith(`${name} `));

export async function runLine(line: string): Promise<void> {
  const command = commandOf(line);
  if (!command) throw new Error("That is not a command. Try /send Tadpole Hello, or /help.");
  await command.run(line.slice(command.name.length).trim());
}

export interface Completion {
  /** The whole line that choosing it gives. */
  line: string;
  label: string;
  about: string;
}

export function completions(line: string): Completion[] {
  const command = commandOf(line);
  const all: Completion[] =
    command?.takes?.startsWith("AGENT") && line.length > command.name.length
      ? (agents.data.value ?? []).map(({ name, role }) => ({
          line: `${command.name} ${name} `,
          label: name,
          about: role,
        }))
      : commands.map((one) => ({
          line: one.takes ? `${one.name} ` : one.name,
          label: usage(one),
          about: one.about,
        }));
  const typed = line.toLowerCase();

  return line
    ? all
        .filter((one) => one.line.toLowerCase().startsWith(typed) && one.line.length > line.length)
        .slice(0, 8)
    : [];
}
