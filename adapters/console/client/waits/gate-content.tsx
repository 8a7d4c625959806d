import { useMemo } from "preact/hooks";
import { partsOf } from "../../../../src/chat/markdown/exact-text.js";
import { artifactUrl, type Gate, type Snapshot } from "../api.js";
import { Artifact, isBinary, isImage, MAX_PREVIEW_BYTES } from "../parts/artifact.js";
import { Changes } from "../parts/changes.js";
import { KeptFiles, Markdown } from "../parts/markdown.js";
import { Await } from "../parts/page.js";
import { Patch } from "../parts/patch.js";
import { say } from "../preferences.js";
import { useText } from "../use-data.js";

/** Files past these start folded, so that a gate over a large glob does not fetch them all. */
const UNFOLDED_FILES = 3;

/** What an approver could not tell from the content alone. */
export function Warnings({ gate: { changed = [], missing, foreign = [], leadsToKnowledge } }: { gate: Gate }) {
  const words = say();
  return (
    <>
      {changed.length > 0 && <p class="note warn">{words.askedAgain(changed.join(", "))}</p>}
      {missing !== undefined && <p class="note warn">{words.noFileMatches(missing)}</p>}
      {foreign.length > 0 && <p class="note warn">{words.foreignFiles(foreign.join(", "))}</p>}
      {leadsToKnowledge && <p class="note warn">{words.filedForAll}</p>}
    </>
  );
}

export function GateSummary({ gate: { run, summary, exactRanges, files, diff } }: { gate: Gate }) {
  const parts = useMemo(() => partsOf(summary, exactRanges), [summary, exactRanges]);
  const others = files.filter(({ hash }) => hash !== diff?.patch.hash);
  return (
    <KeptFiles.Provider value={{ run, files }}>
      {summary && <Markdown text={summary} parts={parts} />}
      {others.map((file, index) => (
        <Artifact key={file.name} run={run} file={file} startsOpen={index < UNFOLDED_FILES} />
      ))}
      {diff && <Patch run={run} file={diff.patch} />}
    </KeptFiles.Provider>
  );
}

export function SinceLastRound({ before, gate }: { before: Gate; gate: Gate }) {
  if (gate.diff?.sinceLastRound) return <Patch run={gate.run} file={gate.diff.sinceLastRound} />;
  const byName = ({ files }: Gate) => new Map(files.map((file) => [file.name, file]));
  const [old, now] = [byName(before), byName(gate)];
  const changed = [...new Set([...now.keys(), ...old.keys()])].filter(
    (name) => old.get(name)?.hash !== now.get(name)?.hash,
  );
  return (
    <>
      {(before.summary !== gate.summary || changed.length === 0) && (
        <Changes before={before.summary} after={gate.summary} />
      )}
      {changed.map((name) => (
        <div key={name}>
          <h3 class="file-name">{name}</h3>
          <FileChanges run={gate.run} before={old.get(name)} after={now.get(name)} />
        </div>
      ))}
    </>
  );
}

function FileChanges({ run, before, after }: { run: string; before?: Snapshot; after?: Snapshot }) {
  const isComparable = [before, after].every(
    (file) => !file || (file.size <= MAX_PREVIEW_BYTES && !isImage(file) && !file.withheld),
  );
  const useVersion = (file?: Snapshot) => {
    const loaded = useText(isComparable && file ? artifactUrl(run, file) : undefined);
    return file ? loaded : { data: "" };
  };
  const [old, now] = [useVersion(before), useVersion(after)];
  if (!isComparable || isBinary(`${old.data}${now.data}`)) return <p class="note">{say().notComparable}</p>;
  return <Await on={old}>{(was) => <Await on={now}>{(is) => <Changes before={was} after={is} />}</Await>}</Await>;
}
