# Which skills each project sees. Try it from the repository's top:
#
#   skillroute check -s examples/skills --manifest examples/skill-routing.yaml
#   skillroute test  -s examples/skills --manifest examples/skill-routing.yaml
#   skillroute sync  -s examples/skills --manifest examples/skill-routing.yaml --dry-run

surfaces: # lists that projects of a kind share
  content: [email-craft]
  office: [meeting-notes, spreadsheet]

projects:
  site:
    path: site # from this file; ~/work/site works too
    surfaces: [marketing-site, content]
    proactive_suggest: true
    skills: # in priority order: the earlier one wins a tie
      - design-review
      - delight-pass
      - qa
      - verify
    triggers: # wording for a skill that you cannot edit
      verify: ["show me the receipts"]
    phrasings: skill-phrasings.yaml

  # With no path, an entry applies inside a repository of its name.
  app:
    surfaces: [web-app]
    skills: [qa, design-review, code-review, verify]

  legal:
    surfaces: [office]
    proactive_suggest: false # only a skill that is asked for by name
    skills: [contract-review, contract-drafting]

  # Every other project. Without this entry they would see every skill.
  default:
    surfaces: [office]
    skills: [weather, trip-planner]
