import { sentences } from "../../../documents/index.js";
import { terms } from "../text/words.js";

/**
 * The sentences of a passage that bear most on a claim, in their own order, within about
 * `most` characters. Each pick favours the claim's words that earlier picks left out.
 */
export function excerpt(passage: string, claim: string, most: number): string {
  if (passage.length <= most) return passage;

  const sought = new Set(terms(claim));
  const covered = new Set<string>();
  const left = sentences(passage).map((text, place) => {
    return { text, place, shared: [...new Set(terms(text))].filter((term) => sought.has(term)) };
  });
  const worth = ({ shared }: { shared: string[] }) =>
    shared.reduce((sum, term) => sum + (covered.has(term) ? 0.3 : 1), 0);

  const picked: typeof left = [];
  for (let room = most; left.length > 0; ) {
    const best = left.sort((a, b) => worth(b) - worth(a) || a.place - b.place).shift();
    if (!best || (picked.length > 0 && (best.text.length > room || worth(best) === 0))) continue;

    picked.push(best);
    room -= best.text.length;
    for (const term of best.shared) covered.add(term);
  }
  return picked
    .sort((a, b) => a.place - b.place)
    .map(({ text }) => text)
    .join(" ");
}
