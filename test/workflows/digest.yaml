workflow: digest
cases:
  - name: only what is new is summed up
    given: { new: { items: [{ title: Bees return }], count: 1 }, write: The bees are back. }
    expect: { result: The bees are back., prompts: { write: { contains: Bees return } } }
  - name: with nothing new, no agent is asked
    given: { new: { items: [], count: 0 } }
    expect: { status: done, result: "", skipped: [write] }
