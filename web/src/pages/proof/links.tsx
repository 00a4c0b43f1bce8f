import { href } from "../../core/tabs";

export const FileLink = ({ cluster, path }: { cluster: string; path: string }) => (
  <a href={href("workspaces", cluster, ...path.split("/"))} title={path}>
    {path}
  </a>
);

/** A model chose the address, so only a web one is live. */
export const PageLink = ({ url }: { url: string }) =>
  /^https?:\/\//i.test(url) ? (
    <a href={url} title={url} target="_blank" rel="noreferrer noopener">
      {url}
    </a>
  ) : (
    <>{url}</>
  );
