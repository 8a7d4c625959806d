workflow: review-pr
cases:
  - name: the approved review is posted
    inputs: { number: 7 }
    given: { patch: +a line, review: { comments: Looks right. } }
    expect: { prompts: { review: { contains: +a line }, post: { contains: [pulls/7/reviews, Looks right.] } } }
