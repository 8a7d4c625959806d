import { useState } from "preact/hooks";
import { call, path, type Schedule, type Workflow } from "../api.js";
import { dateOf, inputsText, nameOf } from "../format.js";
import { Dialog } from "../parts/dialog.js";
import { Await, Empty, Page, Section } from "../parts/page.js";
import { When } from "../parts/status.js";
import { say } from "../preferences.js";
import { editLink, historyLink } from "../route.js";
import { useData } from "../use-data.js";

const LIVE = { paceMs: 1000, pollMs: 5000 };

export function SchedulesPage() {
  const words = say();
  const schedules = useData<Schedule[]>("/api/schedules", LIVE);
  const { data: workflows = [] } = useData<Workflow[]>("/api/workflows", LIVE);
  const [removing, setRemoving] = useState<Schedule>();
  const inFiles = workflows.filter(({ triggers }) => triggers.some(({ kind }) => kind === "cron"));
  const row = (schedule: Schedule) => {
    const { id, workflow, text, inputs, said, zone, owner, conversation, next } = schedule;
    return (
      <li key={id} class="row entry">
        <div>
          {workflow ? (
            <a class="title" href={historyLink(workflow)}>
              {workflow}
            </a>
          ) : (
            <span class="title">{words.noticeKinds.reminder}</span>
          )}
          <p class="clamp">{[text, inputsText(inputs)].filter(Boolean).join(" · ")}</p>
          <p class="meta">
            <span>{`${said} (${zone})`}</span>
            <span>{`${nameOf(owner)} → ${conversation}`}</span>
            {next[0] !== undefined && <span>{`${words.nextRun} ${dateOf(next[0])}`}</span>}
          </p>
        </div>
        <button type="button" class="danger" onClick={() => setRemoving(schedule)}>
          {words.remove}
        </button>
      </li>
    );
  };
  return (
    <Page title={words.sections.schedules}>
      <Section title={words.madeInChat}>
        <Await on={schedules}>
          {(list) =>
            list.length === 0 ? <Empty>{words.noSchedules}</Empty> : <ul class="card list">{list.map(row)}</ul>
          }
        </Await>
      </Section>
      {inFiles.length > 0 && (
        <Section title={words.inWorkflowFiles}>
          <ul class="card list">{inFiles.map(fileRow)}</ul>
        </Section>
      )}
      {removing && (
        <Dialog
          title={words.confirmChoice(words.remove, removing.workflow ?? words.noticeKinds.reminder)}
          confirm={words.remove}
          isDangerous
          onConfirm={() => call("DELETE", path`/api/schedules/${removing.id}`)}
          onClose={() => setRemoving(undefined)}
        >
          <p>{words.unscheduleWarning(nameOf(removing.owner), removing.said)}</p>
        </Dialog>
      )}
    </Page>
  );
}

function fileRow({ name, triggers, nextFire }: Workflow) {
  const words = say();
  return (
    <li key={name}>
      <a class="title" href={editLink("workflow", name)}>
        {name}
      </a>
      <p class="meta">
        {triggers.map(({ kind, detail }) => kind === "cron" && <code key={detail}>{detail}</code>)}
        <span>
          {nextFire === undefined ? words.switchedOff : [words.nextRun, " ", <When key="next" time={nextFire} />]}
        </span>
      </p>
    </li>
  );
}
