name: digest
title: News digest
description: Sum up what is new in some feeds, and skip what was sent before
inputs:
  - name: feeds
    type: list
    description: Addresses of RSS, Atom or JSON feeds
    default: [https://feeds.bbci.co.uk/news/world/rss.xml, https://hnrss.org/frontpage]
quiet: true
result: "{{steps.write.result}}"
steps:
  - { id: read, title: Read the feeds, kind: capability, call: read_feed, with: { url: "{{input.feeds}}" } }
  - id: new
    title: Keep what is new
    kind: capability
    call: filter_new
    with: { items: "{{steps.read.items}}", key: link, limit: 100 }
  - id: write
    title: Write the digest
    kind: agent
    when: "{{steps.new.count}}"
    # Strangers wrote the feeds, so the agent that reads them can do nothing but answer.
    tools: []
    guidance: At most ten bullets, the most important first. Each is one sentence with its link. No preamble.
    prompt: "Write a digest of these items: {{steps.new.items}}"
