# Optional. Declared rules add to what the skill's text already says.
routing:
  keywords: [contract review, NDA, indemnity]
  patterns:
    - '(review|check|audit).{0,16}(contract|agreement|NDA|lease)'
  anti_patterns:
    - '(draft|write) (a|an|me a) (new )?(contract|agreement|NDA)'
  priority: 70
  context:
    file_types: [.docx, .pdf]
