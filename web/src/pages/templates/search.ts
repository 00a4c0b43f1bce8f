/** Finds templates by words that may be misspelt or unfinished, and by what a goal is about. */
import type { Entry } from "./templates";

/** Words of any goal, which say nothing of its trade. */
const COMMON = new Set(
  wordsIn(`a about agent all also an and any are as at be by can check could create day do draft each
    every file find first for from get give has have help how i if in into is it its kit last list look
    make me month my need new next no not of on one or our out please report review should so some
    summarise summarize summary swarm team tell than that the their them then there these they this to
    up us use want was we week what when which who why will with work would write you your`),
);

/** What a word of the name or a tag is worth. A goal needs this much to bring a suggestion. */
const TELLING = 3;
const MOST_GOAL_WORDS = 200;

function stem(word: string): string {
  if (word.length < 4 || word.endsWith("ss")) return word;
  const singular = word.replace(/ies$/, "y").replace(/s$/, "");
  return singular.replace(/(?<=....)(ing|ed|e)$/, "");
}

function wordsIn(text: string): string[] {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/[\p{L}\p{N}]+/gu) ?? []).map(stem);
}

/** How many letters must be added, dropped, changed or swapped with a neighbour. */
function distance(one: string, other: string): number {
  let before: number[] = [];
  let above = Array.from({ length: other.length + 1 }, (_, at) => at);
  for (let i = 1; i <= one.length; i++) {
    const row = [i];
    for (let j = 1; j <= other.length; j++) {
      const swapped = i > 1 && j > 1 && one[i - 1] === other[j - 2] && one[i - 2] === other[j - 1];
      row[j] = Math.min(
        above[j]! + 1,
        row[j - 1]! + 1,
        above[j - 1]! + Number(one[i - 1] !== other[j - 1]),
        swapped ? before[j - 2]! + 1 : Infinity,
      );
    }
    [before, above] = [above, row];
  }
  return above[other.length]!;
}

/** From 1, for the same word, to 0. */
function likeness(typed: string, word: string): number {
  if (typed === word) return 1;
  if (word.startsWith(typed)) return 0.8;
  if (typed.length >= 4 && word.includes(typed)) return 0.6;

  const slips = typed.length >= 8 ? 2 : typed.length >= 4 ? 1 : 0;
  if (slips === 0 || typed.length > word.length + slips + 3) return 0;
  // A slip can hide an ending from stem(), and a word can be unfinished as well as misspelt.
  const shorter = Math.max(Math.min(typed.length, word.length), 5);
  if (distance(typed.slice(0, shorter), word.slice(0, shorter)) <= 1) return 0.5;

  const near = distance(typed, word);
  return near <= slips ? 0.5 / near : 0;
}

const indexes = new WeakMap<Entry, Map<string, number>>();

/** An entry's words, each with the worth of the best place where it stands. */
function indexOf(entry: Entry): Map<string, number> {
  const places: [string | null, number][] = [
    [entry.description, 1],
    [entry.industry, 2],
    [entry.tags.join(" "), TELLING],
    [entry.name, TELLING + 1],
  ];
  if (!indexes.has(entry))
    indexes.set(
      entry,
      new Map(places.flatMap(([text, worth]) => wordsIn(text ?? "").map((word) => [word, worth]))),
    );
  return indexes.get(entry)!;
}

const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

function ranked(entries: Entry[], score: (entry: Entry) => number): [Entry, number][] {
  return entries
    .map((entry): [Entry, number] => [entry, score(entry)])
    .filter(([, points]) => points > 0)
    .sort(([, one], [, other]) => other - one);
}

/** Those that have something like every word, best first. Common words only add to the score. */
export function search(entries: Entry[], text: string): Entry[] {
  const typed = wordsIn(text).slice(0, 12);
  const telling = typed.filter((word) => !COMMON.has(word));
  const needed = telling.length > 0 ? telling : typed;
  if (typed.length === 0) return entries;

  return ranked(entries, (entry) => {
    const words = [...indexOf(entry)];
    const best = (one: string) =>
      Math.max(0, ...words.map(([word, worth]) => likeness(one, word) * worth));
    return needed.every(best) ? sum(typed.map(best)) : 0;
  }).map(([entry]) => entry);
}

/** The few that fit a goal. Nobody asked, so it takes whole words and would rather offer none. */
export function suggest(entries: Entry[], goal: string, most: number): Entry[] {
  const words = [...new Set(wordsIn(goal).slice(0, MOST_GOAL_WORDS))].filter(
    (word) => word.length > 1 && !COMMON.has(word) && !/^\d+$/.test(word),
  );
  const found = ranked(entries, (entry) => {
    const points = sum(words.map((word) => indexOf(entry).get(word) ?? 0));
    return points >= TELLING ? points + (entry.installed ? 0.5 : 0) : 0;
  });
  const best = found[0]?.[1] ?? 0;
  return found
    .filter(([, points]) => points > best * 0.6)
    .slice(0, most)
    .map(([entry]) => entry);
}
