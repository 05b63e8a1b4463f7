gather:
  description: >
    List three facts about {topic}.
  expected_output: Three facts, one sentence each.
  agent: analyst

explain:
  description: >
    Use the facts to explain {topic} to {audience}.
  expected_output: One short paragraph.
  agent: writer
