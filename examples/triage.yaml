# drover batch run examples/triage.yaml examples/tickets.csv --input-column message --out triaged.csv
name: triage
steps:
  - id: triage
    agent_id: triage
agents:
  - id: triage
    instructions: >-
      Sort the support ticket. Answer with one JSON object and nothing else:
      {"category": "billing" or "technical" or "account", "urgency": "low" or "normal" or "high", "summary": one sentence}
