# surety research --brief examples/research/brief.yaml --docs examples/research/notes --sources docs
topic: How a heat pump keeps a house warm in winter
content_type: summary
target_length: 500
research_depth: light
key_points:
  - Defrosting
citation_style: MLA
