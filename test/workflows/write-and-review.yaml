workflow: write-and-review
cases:
  - name: the draft that passes is delivered
    inputs: { brief: A toast }
    given: { draft: [First, Second], review: [{ approved: false, comments: Warmer }, { approved: true }] }
    real: [deliver]
    expect: { result: Second, prompts: { draft: { contains: Warmer } } }
  - name: it gives up after three rounds
    inputs: { brief: A toast }
    given: { review: { approved: false } }
    expect: { status: failed, skipped: [deliver] }
