workflow: new-workflow
cases:
  - name: a draft that does not load is sent back with its problems
    inputs: { request: Say hello }
    given:
      draft:
        - "steps: [{ id: a, kind: scirpt }]"
        - "{ name: hello, steps: [{ id: a, kind: script, run: echo hello }] }"
    real: [check]
    expect: { status: done, prompts: { draft: { contains: 'did you mean "script"' }, review: { contains: hello } } }
