const SEPARATORS = [",", ";", "\t", "|"];
/** A first line in which Excel is told the separator. */
const HINT = /^sep=(.)\n/;

/** The one that the first row has most of, outside quotes. */
function separatorOf(text: string): string {
  const [firstRow = ""] = text.replace(/"[^"]*"/g, "").split("\n", 1);
  const uses = (separator: string) => firstRow.split(separator).length;

  return SEPARATORS.reduce((best, next) => (uses(next) > uses(best) ? next : best));
}

/** The first rows of a table. */
export function parseCsv(file: string, mostRows: number): string[][] {
  const text = file.replace(HINT, "");
  const separator = HINT.exec(file)?.[1] ?? separatorOf(text);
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
