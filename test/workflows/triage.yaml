workflow: triage
cases:
  - name: each task gets a brief
    inputs: { note: Call Bo and pay rent }
    given: { classify: { type: tasks, tasks: [call, pay] }, brief: [Ring Bo., Pay by Friday.] }
    expect: { skipped: [answer, summary], prompts: { task_list: { contains: [Ring Bo., Pay by Friday.] } } }
  - name: a question is answered from earlier notes
    inputs: { note: When is rent due? }
    given: { classify: { type: question } }
    expect: { ran: [earlier, answer, file], skipped: [brief] }
