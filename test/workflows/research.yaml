workflow: research
cases:
  - name: the analyst gets all three findings
    inputs: { topic: bees }
    given: { facts: They dance., options: Hives or logs., risks: Mites., conclusion: Keep bees. }
    expect: { result: Keep bees., prompts: { conclusion: { contains: [They dance., Hives or logs., Mites.] } } }
