/** Line icons on a 24-unit grid. */
const paths = {
  activity: "M3 12h4l3-8 4 16 3-8h4",
  alert: "M12 4 2.5 20h19zM12 10v4M12 17v.1",
  book: "M5 19V5a2 2 0 0 1 2-2h12v14H7a2 2 0 0 0 0 4h12",
  box: "m12 3 8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  chat: "M4 5h16v11H10l-5 4v-4H4z",
  check: "m5 12.5 4.5 4.5L19 7",
  chevron: "m9 6 6 6-6 6",
  close: "M6 6l12 12M18 6 6 18",
  detach: "M14 4h6v6M20 4l-8 8M18 14v6H4V6h6",
  download: "M12 4v11m-4-4 4 4 4-4M5 20h14",
  edit: "m4 20 1-4L16 5l3 3L8 19zM14 7l3 3",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  fit: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  folder: "M3 6h6l2 2h10v11H3z",
  fork: "M7 3v18M7 15c0-5 10-2 10-8V3m-3 3 3-3 3 3",
  gauge: "M5 19a9 9 0 1 1 14 0M12 14l4-5",
  graph:
    "M6 8a2 2 0 1 0 0-.1M18 6a2 2 0 1 0 0-.1M13 19a2 2 0 1 0 0-.1M10 7.5l8-1.2M9 10l5 7M19.5 8l-4 9",
  history: "M4 12a8 8 0 1 0 3-6.2L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9v.1",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  memory: "M5 6c0-4 14-4 14 0S5 10 5 6v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  menu: "M4 7h16M4 12h16M4 17h16",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21",
  minus: "M5 12h14",
  panel: "M3 5h18v14H3zM15 5v14",
  pause: "M9 5v14M15 5v14",
  people:
    "M9 11a3.5 3.5 0 1 1 .1 0M2.5 20a6.5 6 0 0 1 13 0M16 4.5a3.3 3.3 0 0 1 0 6.5M18 14.5a6 6 0 0 1 3.5 5.5",
  play: "M7 5v14l12-7z",
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  plus: "M12 5v14M5 12h14",
  search: "M11 18a7 7 0 1 1 .1 0M16 16l5 5",
  send: "M12 19V5m-6 6 6-6 6 6",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M15 4.5v5M9 14.5v5",
  shield: "M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6z",
  shop: "M3 10l2-6h14l2 6zM5 10v10h14V10M10 20v-5h4v5",
  stamp: "M4 4h16v16H4zm4 8 3 3 5-6",
  stop: "M6 6h12v12H6z",
  target: "M12 21a9 9 0 1 1 .1 0M12 16a4 4 0 1 1 .1 0",
  terminal: "m5 7 5 5-5 5M13 17h6",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  tree: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  upload: "M12 15V4M8 8l4-4 4 4M5 20h14",
  zap: "M13 3 5 14h6l-1 7 9-11h-6z",
};

export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}
