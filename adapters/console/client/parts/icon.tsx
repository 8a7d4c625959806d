/** Strokes on a 24-unit square. */
const PATHS = {
  workflows: "M4 4h6v6H4zM14 14h6v6h-6zM7 10v4a3 3 0 0 0 3 3h4",
  runs: "M4 6h.01M4 12h.01M4 18h.01M9 6h11M9 12h11M9 18h7",
  personas: "M16 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0M5 20a7 5 0 0 1 14 0",
  hooks: "M13 3 5 14h6l-1 7 9-11h-6z",
  people: "M13 8a3.5 3.5 0 1 1-7 0 3.5 3.5 0 0 1 7 0M3 20a6.5 5 0 0 1 13 0M16 5a3.5 3.5 0 0 1 0 6M19 15q2 2 2 5",
  usage: "M5 20v-7M12 20V4M19 20V9",
  schedules: "M4 6h16v14H4zM4 11h16M8 3v4M16 3v4",
  knowledge: "M12 7c-2-2-5-2-8-2v13c3 0 6 0 8 2 2-2 5-2 8-2V5c-3 0-6 0-8 2v13",
  auto: "M20 12a8 8 0 1 1-16 0 8 8 0 0 1 16 0M12 4v16M12 8h6M12 12h8M12 16h6",
  light:
    "M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0M12 3v1M12 20v1M3 12h1M20 12h1M5.5 5.5l.8.8M17.7 17.7l.8.8M5.5 18.5l.8-.8M17.7 6.3l.8-.8",
  dark: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10",
  leave: "M10 5H5v14h5M10 12h10M16 8l4 4-4 4",
  ask: "M8 9a4 4 0 1 1 6 3.5c-1.3.8-2 1.5-2 3M12 19h.01",
  wait: "M20 12a8 8 0 1 1-16 0 8 8 0 0 1 16 0M12 8v4l3 2",
  play: "M8 5v14l11-7z",
  plus: "M12 5v14M5 12h14",
  edit: "M5 19l1-4L16 5l3 3L9 18zM14 7l3 3",
  search: "M17 11a6 6 0 1 1-12 0 6 6 0 0 1 12 0M15.5 15.5 20 20",
  file: "M6 3h8l4 4v14H6zM13 3v5h5",
  download: "M12 4v11M8 11l4 4 4-4M5 20h14",
  eye: "M3 12q9-12 18 0-9 12-18 0M14 12a2 2 0 1 1-4 0 2 2 0 0 1 4 0",
  check: "M5 13l4.5 4.5L19 7",
  cross: "M6 6l12 12M18 6 6 18",
  alert: "M12 5v9M12 19h.01",
  dash: "M7 12h10",
  pause: "M9 6v12M15 6v12",
  spin: "M20 12a8 8 0 1 1-8-8",
  ring: "M17 12a5 5 0 1 1-10 0 5 5 0 0 1 10 0",
  cron: "M20 12a8 8 0 1 1-16 0 8 8 0 0 1 16 0M12 8v4l3 2",
  message: "M4 5h16v11h-9l-4 4v-4H4z",
  webhook: "M10 14l4-4M9 11l-3 3a3 3 0 0 0 4 4l3-3M15 13l3-3a3 3 0 0 0-4-4l-3 3",
  agent: "M12 3q1 8 9 9-8 1-9 9-1-8-9-9 8-1 9-9",
  script: "M5 7l5 5-5 5M13 17h6",
  capability: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  map: "M12 4l9 5-9 5-9-5zM3 15l9 5 9-5",
  switch: "M12 20v-7L5 5M12 13l7-8M5 10V5h5M19 10V5h-5",
  gate: "M5 20v-9a7 7 0 0 1 14 0v9M12 15h.01",
  repeat: "M5 10h10a4.5 4.5 0 0 1 0 9h-4M9 6l-4 4 4 4",
};

const ALIASES = { event: "hooks", workflow: "workflows" } as const;

export type IconName = keyof typeof PATHS | keyof typeof ALIASES;

export function Icon({ name }: { name: IconName }) {
  const shape = name === "event" || name === "workflow" ? ALIASES[name] : name;
  return (
    <svg class={`icon icon-${shape}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[shape]} />
    </svg>
  );
}

export const Logo = () => (
  <span class="logo">
    <Icon name="gate" />
  </span>
);
