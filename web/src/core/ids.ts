/** An id that the API accepts, made from a name and unlike those taken: "Café Bot" as "cafe-bot". */
export function idFrom(name: string, taken: readonly { id: string }[], otherwise: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const stem = (plain.match(/[a-z0-9]+/g)?.join("-") ?? otherwise).slice(0, 48);
  let id = stem;
  for (let n = 2; taken.some((other) => other.id === id); n++) id = `${stem}-${n}`;
  return id;
}
