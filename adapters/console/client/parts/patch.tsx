import { h } from "preact";
import { useMemo, useState } from "preact/hooks";
import { artifactUrl, type Snapshot } from "../api.js";
import { say } from "../preferences.js";
import { useText } from "../use-data.js";
import { Artifact } from "./artifact.js";
import { Await } from "./page.js";

const MAX_PATCH_BYTES = 4 * 1024 * 1024;
/** Files start unfolded until this many lines are. */
const UNFOLDED_LINES = 600;

interface FilePatch {
  name: string;
  /** What git says of it besides its lines: that it is new, renamed, binary or has another mode. */
  remarks: string[];
  lines: string[];
}

/** A git diff, file by file. */
export function Patch({ run, file }: { run: string; file: Snapshot }) {
  const isShown = file.size > 0 && file.size <= MAX_PATCH_BYTES && !file.withheld;
  const loaded = useText(isShown ? artifactUrl(run, file) : undefined);
  const files = useMemo(() => filesIn(loaded.data ?? ""), [loaded.data]);
  if (file.size === 0) return <p class="note">{say().unchanged}</p>;
  if (!isShown) return <Artifact run={run} file={file} exact startsOpen />;
  let linesSoFar = 0;
  const folds = files.map((one) => {
    linesSoFar += one.lines.length;
    return <FileFold key={`${file.hash} ${one.name}`} file={one} startsOpen={linesSoFar <= UNFOLDED_LINES} />;
  });
  return <Await on={loaded}>{() => <div class="stack patch">{folds}</div>}</Await>;
}

/** Every line of a file's content has a mark in front, so none can pass for a heading. */
function filesIn(patch: string): FilePatch[] {
  return patch.split(/(?<=\n)(?=diff --git )/).flatMap((section) => {
    if (section === "") return [];
    const all = section.replace(/\n$/, "").split("\n");
    const first = all.findIndex((line) => line.startsWith("@@") || line === "GIT binary patch");
    const [title = "", ...heading] = first < 0 ? all : all.slice(0, first);
    const isBinary = all[first] === "GIT binary patch";
    const renamed = heading.find((line) => line.startsWith("rename to "))?.slice("rename to ".length);
    return {
      name: renamed ?? /^diff --git "?a\/(.+?)"? "?b\/\1"?$/.exec(title)?.[1] ?? title,
      remarks: [...heading.filter((line) => !/^(index|---|\+\+\+) /.test(line)), ...(isBinary ? ["binary"] : [])],
      lines: first < 0 || isBinary ? [] : all.slice(first),
    };
  });
}

function FileFold({ file: { name, remarks, lines }, startsOpen }: { file: FilePatch; startsOpen: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const count = (mark: string): number => lines.filter((line) => line.startsWith(mark)).length;
  return (
    <div class="artifact">
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <span class="name">{name}</span>
          <span class="tally good">+{count("+")}</span> <span class="tally bad">−{count("-")}</span>
        </summary>
        {isOpen && (
          <div class="changes">
            {remarks.length > 0 && <div class="muted">{remarks.join("\n")}</div>}
            {lines.map(drawLine)}
          </div>
        )}
      </details>
    </div>
  );
}

function drawLine(line: string) {
  if (line.startsWith("@@") || line.startsWith("\\")) return h("div", { class: "hunk" }, line);
  return h(line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "div", null, `${line.slice(1)}\n`);
}
