import type { Agent } from "../core/types";

/** The style of an agent's card: an edge in its theme colour. A template may have written that, so
 * only a name or a hex colour counts. */
export const tint = ({ themeColor }: Agent) =>
  themeColor && /^(#[\da-f]{3,8}|[a-z]+)$/i.test(themeColor)
    ? { boxShadow: `inset 3px 0 ${themeColor}` }
    : undefined;
