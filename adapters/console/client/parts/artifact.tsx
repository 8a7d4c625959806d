import { useContext, useState } from "preact/hooks";
import { isMarkdownFile } from "../../../../src/chat/markdown/exact-text.js";
import { artifactUrl, type Snapshot } from "../api.js";
import { sizeOf } from "../format.js";
import { say } from "../preferences.js";
import { useText } from "../use-data.js";
import { Icon } from "./icon.js";
import { KeptFiles, Markdown } from "./markdown.js";
import { Await } from "./page.js";

/** A larger text is only offered for download, since laying it out would stall the page. */
export const MAX_PREVIEW_BYTES = 512 * 1024;

const isPage = ({ name }: Snapshot): boolean => /\.html?$/i.test(name);
export const isImage = ({ name }: Snapshot): boolean => /\.(png|jpe?g|gif|webp|avif|svg)$/i.test(name);
export const isBinary = (text: string): boolean => text.includes("\0") || text.includes("\uFFFD\uFFFD");

interface Props {
  run: string;
  file: Snapshot;
  /** It is a program's output, whatever its name says. */
  exact?: boolean;
}

/** A kept file. Its content is fetched when it is unfolded. */
export function Artifact({
  run,
  file,
  exact,
  about,
  startsOpen = false,
}: Props & { about?: string; startsOpen?: boolean }) {
  const [isOpen, setOpen] = useState(startsOpen);
  if (file.withheld) return <p class="note warn">{say().fileWithheld(file.name)}</p>;
  return (
    <div class="artifact">
      <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          <span class="name">{file.name}</span>
          <span class="muted">{[about, sizeOf(file.size)].filter(Boolean).join(" · ")}</span>
        </summary>
        {isOpen && <Preview run={run} file={file} exact={exact} />}
      </details>
      <a class="button quiet" href={artifactUrl(run, file)} download title={say().download(file.name)}>
        <Icon name="download" />
      </a>
    </div>
  );
}

function Preview({ run, file, exact }: Props) {
  const url = artifactUrl(run, file);
  const kept = useContext(KeptFiles);
  // With no permission granted, the frame has no origin and runs no script.
  if (isPage(file)) return <iframe sandbox="" src={url} title={file.name} />;
  if (isImage(file)) return <img src={url} alt={file.name} />;
  return file.size > MAX_PREVIEW_BYTES ? (
    <NoPreview />
  ) : (
    <KeptFiles.Provider value={{ ...kept, from: file.name }}>
      <TextPreview url={url} isMarkdown={!exact && isMarkdownFile(file.name)} />
    </KeptFiles.Provider>
  );
}

const NoPreview = () => <p class="muted">{say().noPreview}</p>;

function TextPreview({ url, isMarkdown }: { url: string; isMarkdown: boolean }) {
  return (
    <Await on={useText(url)}>
      {(text) => {
        if (isBinary(text)) return <NoPreview />;
        return isMarkdown ? <Markdown text={text} /> : <pre>{text}</pre>;
      }}
    </Await>
  );
}
