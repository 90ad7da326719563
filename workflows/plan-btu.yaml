id: plan-btu
description: Add a technical plan with estimates to a Confluence specification
steps:
  confluence-reader: {}
  codebase-researcher: { after: [confluence-reader], persona: codebase-researcher }
  plan-architect: { after: [codebase-researcher], hint: true, approve: true }
  estimator: { after: [plan-architect], hint: true, approve: true }
  confluence-writer: { after: [plan-architect, estimator] }
