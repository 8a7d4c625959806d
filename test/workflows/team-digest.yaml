workflow: team-digest
cases:
  - name: the edited text is what goes out
    given: { draft: Bees are bak., review: { edit: { draft: Bees are back. } } }
    expect: { status: done, result: Bees are back. }
  - name: with nothing new, nobody is asked
    given: { new: { items: [], count: 0 } }
    expect: { result: "", skipped: [draft, review] }
