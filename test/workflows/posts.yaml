workflow: posts
cases:
  - name: only what is kept goes out, as it was edited
    inputs: { topic: animals }
    given:
      draft: { posts: [Ants, Bees, Cats] }
      pick: { keep: [Ants, Cats] }
      each[1]/post: { time: in 3 days, text: Kittens }
    expect:
      status: done
      skipped: ["each[2]/publish"]
      prompts: { "each[0]/publish": { contains: Ants }, "each[1]/publish": { contains: Kittens } }
