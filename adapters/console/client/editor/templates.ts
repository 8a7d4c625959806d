/** What a new file starts as. */
export const TEMPLATES = {
  gate: `name: my-workflow
description: Write a draft, and keep it once it is approved
inputs:
  - { name: topic, required: true }
steps:
  - id: draft
    kind: script
    run: |
      echo "# Notes on $WF_INPUT_TOPIC" > draft.md
      echo "$WF_STEP_REVIEW_FEEDBACK" >> draft.md

  - id: review
    kind: gate
    title: Keep this draft?
    summaryFrom: draft.md
    reviseTo: draft

  - id: keep
    kind: script
    run: cp draft.md "$WF_RUN_ID.md" && echo "Kept as $WF_RUN_ID.md"
`,
  schedule: `name: my-schedule
description: Gather facts every weekday morning, and sum them up
triggers:
  - cron: "0 9 * * mon-fri"
steps:
  - id: gather
    kind: script
    idempotent: true
    run: df -h

  - id: digest
    kind: agent
    persona: summarizer
    prompt: "Say what needs attention here: {{steps.gather.result}}"
`,
  session: `name: my-assistant
mode: session
# The description is the agent's system prompt.
description: You keep the team's to-do list, and answer questions about it.
# The task when a trigger brings no text.
prompt: List what is still open.
triggers:
  - message: [todo]
`,
  persona: `---
name: my-persona
description: What this persona is good at
---
You are a careful editor. Say who the agent is, how it works, and what it hands back.
`,
};
