const SEPARATORS = [",", ";", "\t"];

/** The first rows of a table, split by whichever separator its first line has most of. */
export function parseCsv(text: string, mostRows: number): string[][] {
  const [firstLine = ""] = text.split("\n", 1);
  const uses = (separator: string) => firstLine.split(separator).length;
  const separator = SEPARATORS.reduce((best, next) => (uses(next) > uses(best) ? next : best));
  const rows: string[][] = [];
  let row: string[] = [];
  let cell = "";
  let quoted = false;

  for (let at = 0; at < text.length && rows.length < mostRows; at++) {
    const character = text[at]!;
    if (quoted && character === '"' && text[at + 1] === '"') cell += text[++at];
    else if (character === '"' && (quoted || cell === "")) quoted = !quoted;
    else if (quoted || (character !== separator && character !== "\n")) cell += character;
    else {
      row.push(cell);
      cell = "";
      if (character !== "\n") continue;
      rows.push(row);
      row = [];
    }
  }
  return cell || row.length ? [...rows, [...row, cell]] : rows;
}
