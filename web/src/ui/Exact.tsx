/** Text as it really is: a character that draws nothing, or reorders its neighbours, is named. */
import { useSignal } from "@preact/signals";
import { plural } from "../core/format";
import { Button } from "./Button";
import "./exact.css";

/** All but ordinary white space, and the one selector that colours an emoji. */
const HIDDEN =
  /((?![ \t\n]|(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/gu;

/** Past this many the names are plain text, which is quicker to draw. */
const MOST_MARKS = 1000;
const CHARACTERS_AT_ONCE = 40_000;

const nameOf = (character: string) =>
  character === "\r"
    ? "CR"
    : `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;

/** For where only a string will do. */
export const spelled = (text: string): string =>
  text.replace(HIDDEN, (character) => `⟨${nameOf(character)}⟩`);

export function Exact({ text }: { text: string }) {
  const pieces = text.split(HIDDEN);
  const mark = (character: string) => (
    <span class="exact-mark" title="A character that would not be seen">
      {nameOf(character)}
    </span>
  );
  return (
    <bdi dir="ltr">
      {pieces.length > 2 * MOST_MARKS
        ? spelled(text)
        : pieces.map((piece, at) => (at % 2 ? mark(piece) : piece))}
    </bdi>
  );
}

/** Text of any length. What is not drawn yet is counted, and a button away. */
export function ExactBlock({ text, label }: { text: string; label: string }) {
  const shown = useSignal(CHARACTERS_AT_ONCE);
  const left = text.length - shown.value;
  return (
    <>
      <pre class="exact-block" role="group" aria-label={label} tabIndex={0}>
        {text ? <Exact text={text.slice(0, shown.value)} /> : <span class="muted">(empty)</span>}
      </pre>
      {left > 0 && (
        <Button onClick={() => (shown.value *= 4)}>
          Show more ({plural(left, "character")} left)
        </Button>
      )}
    </>
  );
}
