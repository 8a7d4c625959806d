/** `https://login@HOST:PORT/PATH.git`, `ssh://git@HOST:PORT/PATH.git` or `git@HOST:PATH.git`. */
const ADDRESS = /^(?:(https?|ssh|git):\/\/(?:[^/]*@)?([^/:]+)(:\d+)?\/|(?:[^/@]+@)?([^/:]{2,}):\/?)(.+?)(?:\.git)?\/?$/;

type Page = (branch: string, base: string | undefined) => string;

const inPath = (branch: string): string => branch.split("/").map(encodeURIComponent).join("/");
const compare: Page = (branch, base) => `compare/${base ? `${inPath(base)}...` : ""}${inPath(branch)}`;
const query = (fields: Record<string, string | undefined>): URLSearchParams =>
  new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => field[1] !== undefined));

/** By the name of the host, which for a company's own server mostly says what it runs. */
const PAGES: [RegExp, Page][] = [
  [/(^|\.)github\.|\.ghe\.com$/, (branch, base) => `${compare(branch, base)}?expand=1`],
  [
    /(^|\.)gitlab\./,
    (branch, base) =>
      `-/merge_requests/new?${query({ "merge_request[source_branch]": branch, "merge_request[target_branch]": base })}`,
  ],
  [/^bitbucket\.org$/, (branch, base) => `pull-requests/new?${query({ source: branch, dest: base })}`],
  [/^codeberg\.org$|(^|\.)(gitea|forgejo)\./, compare],
];

/** The page that opens a pull request for a branch, where the remote's address tells. It never holds a login. */
export function pullRequestLink(address: string, branch: string, base?: string): string | undefined {
  const [, scheme, urlHost, port = "", shortHost, project] = ADDRESS.exec(address) ?? [];
  // Some hosts have a second name for SSH through port 443.
  const host = (urlHost ?? shortHost ?? "").toLowerCase().replace(/^(alt)?ssh\./, "");
  const page = PAGES.find(([pattern]) => pattern.test(host))?.[1];
  const origin = scheme?.startsWith("http") ? `${scheme}://${host}${port}` : `https://${host}`;
  return page && `${origin}/${project}/${page(branch, base)}`;
}
