import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Gate, path, type Reply, type Run, type Step, withQuery } from "../api.js";
import { errorLine, progressOf, tryLabels, usageOf } from "../format.js";
import { Await, Empty, Filter, Pager, Section } from "../parts/page.js";
import { Meter, StatusDot, statusOfStep, Took } from "../parts/status.js";
import { say } from "../preferences.js";
import { go, here, param } from "../route.js";
import { useData } from "../use-data.js";
import { GateSummary } from "../waits/gate-content.js";
import { outcomeText } from "../waits/outcome.js";
import { Rerun } from "./run-controls.js";
import { StepOutput, Verbatim } from "./step-output.js";
import { WaitNotes } from "./wait-notes.js";

const PAGE_SIZE = 25;
/** The server reads a whole run to list a map's items. */
const ITEMS_PACE_MS = 1000;
const ITEM_STATUSES = ["running", "waiting", "done", "failed", "skipped"] as const;

export function Steps({ run }: { run: Run }) {
  const selected = param("step");
  const titleOf = (phase?: string) => run.phases.find(({ id }) => id === phase)?.title ?? phase;
  return (
    <div class="folds">
      {run.steps.map((step, index) => [
        step.phase && step.phase !== run.steps[index - 1]?.phase && (
          <h3 key={`phase ${step.key}`}>{titleOf(step.phase)}</h3>
        ),
        <Fold
          key={step.key}
          step={step}
          title={step.title ?? step.id}
          isOpen={step.key === selected}
          onToggle={() => go(here({ step: step.key === selected ? undefined : step.key }), "replace")}
        >
          <StepDetail run={run.id} step={step} />
          {run.actions.includes("rerun") && step.attempt > 0 && <Rerun run={run} from={step.id} />}
        </Fold>,
      ])}
    </div>
  );
}

interface FoldProps {
  step: Step;
  title: string;
  /** Left out, the fold keeps track itself. */
  isOpen?: boolean;
  onToggle?(): void;
  children: ComponentChildren;
}

function Fold({ step, title, isOpen: told, onToggle, children }: FoldProps) {
  const words = say();
  const [own, setOwn] = useState(false);
  const isOpen = told ?? own;
  const head = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (told) head.current?.scrollIntoView({ block: "nearest" });
  }, [told]);
  return (
    <div class="fold">
      <button type="button" ref={head} aria-expanded={isOpen} onClick={onToggle ?? (() => setOwn(!own))}>
        <StatusDot of={statusOfStep(step)} />
        <strong>{title}</strong>
        <span class="meta">
          <span>
            {step.count ? progressOf(step.count) : step.error ? errorLine(step.error) : words.kinds[step.kind]}
          </span>
          {tryLabels(step).map((label) => (
            <span key={label}>{label}</span>
          ))}
        </span>
        <Took of={step} />
      </button>
      {isOpen && <div class="stack">{children}</div>}
    </div>
  );
}

function StepDetail({ run, step }: { run: string; step: Step }) {
  if (step.attempt === 0 && step.round === 1 && !step.error) return <p class="muted">{say().notRun}</p>;
  return (
    <>
      <WaitNotes waits={step.waits ?? []} />
      {step.usage && <p class="muted">{usageOf(step.usage)}</p>}
      {step.count && <Meter count={step.count} />}
      {(step.kind === "map" || step.kind === "workflow") && <InnerSteps run={run} under={step.key} />}
      <StepOutput run={run} step={step} />
      {step.kind === "gate" || step.kind === "ask" ? (
        <Rounds run={run} step={step.key} />
      ) : (
        <Attempts run={run} step={step} />
      )}
    </>
  );
}

/** One page at a time, so that a map of any size costs the browser the same. */
export function InnerSteps({ run, under, only }: { run: string; under: string; only?: Step["status"] }) {
  const words = say();
  const [{ status, offset }, setView] = useState<{ status?: string; offset: number }>({ status: only, offset: 0 });
  const url = withQuery(path`/api/runs/${run}/steps`, { under, status, offset, limit: PAGE_SIZE });
  const page = useData<Reply<"innerStepsSchema">>(url, { follows: { run }, paceMs: ITEMS_PACE_MS });
  // While the next page loads, the buttons stay, and so keep the focus.
  const total = useRef(0);
  total.current = page.data?.total ?? total.current;
  return (
    <div class="stack">
      <div class="row pager">
        {!only && (
          <Filter
            label={words.columns.status}
            any={words.anyStatus}
            options={ITEM_STATUSES.map((one) => [one, words.status[one]])}
            value={status}
            onChange={(chosen) => setView({ status: chosen, offset: 0 })}
          />
        )}
        <Pager
          offset={offset}
          size={PAGE_SIZE}
          total={total.current}
          onTurn={(to) => setView({ status, offset: to })}
        />
      </div>
      <Await on={page}>
        {({ steps }) => (
          <div class="folds inner">
            {steps.length === 0 && <Empty>{words.nothingMatches}</Empty>}
            {steps.map((step) => (
              <Fold
                key={step.key}
                step={step}
                title={[step.key.slice(under.length).replace(/^\//, ""), step.label].filter(Boolean).join(" · ")}
              >
                <StepDetail run={run} step={step} />
              </Fold>
            ))}
          </div>
        )}
      </Await>
    </div>
  );
}

function Attempts({ run, step }: { run: string; step: Step }) {
  const words = say();
  const url = path`/api/runs/${run}/attempts?step=${step.key}`;
  const { data = [] } = useData<Reply<"attemptSchema">[]>(url, { follows: { run }, paceMs: ITEMS_PACE_MS });
  const isCurrent = ({ round, attempt }: Step): boolean => round === step.round && attempt === step.attempt;
  const earlier = data.filter(({ state }) => !isCurrent(state));
  return (
    <>
      <Transcript exchanges={data.find(({ state }) => isCurrent(state))?.transcript} />
      {earlier.length > 0 && (
        <Section title={words.earlierAttempts}>
          <div class="folds inner">
            {earlier.toReversed().map(({ state, transcript }) => {
              const title = tryLabels(state).join(" · ") || words.firstTry;
              return (
                <Fold
                  key={title}
                  step={{ ...state, round: 1, resumed: 0, attempt: 1, finishedAt: state.finishedAt ?? state.startedAt }}
                  title={title}
                >
                  <StepOutput run={run} step={state} />
                  <Transcript exchanges={transcript} />
                </Fold>
              );
            })}
          </div>
        </Section>
      )}
    </>
  );
}

function Transcript({ exchanges = [] }: { exchanges: Reply<"attemptSchema">["transcript"] }) {
  const words = say();
  if (exchanges.length === 0) return null;
  return (
    <Section title={words.prompts}>
      {exchanges.map((exchange, index) => (
        <details key={`${index} ${exchange.stage}`} class="exchange" open={exchanges.length === 1}>
          <summary>{exchange.stage}</summary>
          {(["system", "prompt", "reply"] as const).map(
            (part) =>
              exchange[part] && [
                <h4 key={part}>{words.exchange[part]}</h4>,
                <Verbatim key={`${part} text`} value={exchange[part]} />,
              ],
          )}
        </details>
      ))}
    </Section>
  );
}

function Rounds({ run, step }: { run: string; step: string }) {
  const words = say();
  const { data = [] } = useData<Gate[]>(path`/api/runs/${run}/gates`, { follows: { run }, paceMs: ITEMS_PACE_MS });
  const rounds = data.filter((gate) => gate.step === step).toReversed();
  return (
    <>
      {rounds.map((gate) => (
        <details key={gate.token} class="exchange">
          <summary>
            {words.round(gate.round)} · {outcomeText(gate)}
          </summary>
          <div class="stack">
            {gate.decision?.feedback && <p class="feedback">{gate.decision.feedback}</p>}
            <GateSummary gate={gate} />
          </div>
        </details>
      ))}
    </>
  );
}
