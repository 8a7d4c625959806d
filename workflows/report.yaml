name: report
description: Draft a report, revise it until a person approves, and file it
inputs:
  - { name: topic, required: true, description: What the report is about }
  - { name: reader, default: a busy colleague, description: Who it is for }
steps:
  - id: draft
    kind: agent
    persona: writer
    prompt: "Write a one-page report for {{input.reader}} on: {{input.topic}}"
    guidance: Use Markdown, with a title and at most four sections.
    out: "reports/{{run.key}}.md"

  - id: review
    kind: gate
    title: File this report?
    summaryFrom: "reports/{{run.key}}.md"
    reviseTo: draft

  - id: file
    kind: capability
    call: ingest_to_collection
    with: { collection: reports, path: "reports/{{run.key}}.md" }
