openapi: 3.1.0
info:
  title: skillroute
  version: set when served
  description: Picks the right Agent Skill for a request, or none. Later versions may add fields to any response.
  license: {name: MIT, identifier: MIT}
security: [{}, {token: []}]

paths:
  /route:
    post:
      operationId: route
      summary: Name the skills that a request needs
      description: An array of requests gets an array of responses from one snapshot, with an error at the index of each invalid request.
      parameters: [&project {$ref: '#/components/parameters/project'}, &snapshot {$ref: '#/components/parameters/snapshot'}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - $ref: '#/components/schemas/Request'
                - {type: array, maxItems: 1000, items: {$ref: '#/components/schemas/Request'}}
      responses:
        '200':
          description: The selected skills
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: '#/components/schemas/Answer'
                  - {type: array, items: {anyOf: [{$ref: '#/components/schemas/Answer'}, {$ref: '#/components/schemas/Error'}]}}
        default: &error {$ref: '#/components/responses/Error'}

  /skills:
    get:
      operationId: listSkills
      summary: List skills by name
      parameters:
        - *project
        - *snapshot
        - {name: state, in: query, schema: {enum: [routable, hidden, unreviewed, problems, all], default: routable}}
        - {name: q, in: query, description: Words that the name or description must contain, schema: {type: string}}
        - {name: offset, in: query, schema: &count {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: *count}
        - name: wait
          in: query
          description: Milliseconds to spend on visibility checks for the states routable, hidden and unreviewed. The default is no limit.
          schema: *count
      responses:
        '200':
          description: One page of the skills that match
          content:
            application/json:
              schema:
                type: object
                required: [snapshot, total, skills, roots, problems]
                properties:
                  snapshot: &text {type: string}
                  total: *count
                  pending: {type: integer, description: Number of skills that were not checked within wait; total excludes them}
                  skills: {type: array, items: {$ref: '#/components/schemas/Listed'}}
                  roots: {type: array, items: &root {$ref: '#/components/schemas/Root'}}
                  problems: &problems {type: array, items: {$ref: '#/components/schemas/Problem'}}
        default: *error

  /skills/{name}:
    get:
      operationId: getSkill
      summary: Get a skill's instructions, if the manifest and the trust check allow
      parameters:
        - &name {$ref: '#/components/parameters/name'}
        - *project
        - *snapshot
        - {name: record, in: query, description: Count this as a use, schema: {type: boolean, default: true}}
      responses:
        '200':
          description: The skill, from the bytes that were checked
          content:
            application/json:
              schema:
                type: object
                required: [skill, snapshot, description, trust, digest, instructions, files]
                properties:
                  skill: *text
                  snapshot: *text
                  description: *text
                  trust: &trust {enum: [ok, review, danger, approved]}
                  digest: *text
                  instructions: *text
                  files:
                    type: array
                    items: {type: object, required: [path, size, script], properties: {path: *text, size: *count, script: &flag {type: boolean}}}
        default: *error

  /skills/{name}/files/{path}:
    get:
      operationId: getSkillFile
      summary: Get one of a skill's files
      parameters: [*name, {name: path, in: path, required: true, description: As listed under files, schema: *text}, *project, *snapshot]
      responses:
        '200': {description: The bytes that were checked, content: {text/plain: {}, application/octet-stream: {}}}
        default: *error

  /skills/{name}/status:
    get:
      operationId: getSkillStatus
      summary: Get a skill's state and findings, even if it is withheld
      parameters: [*name, *project]
      responses:
        '200':
          description: The skill's state for routing, for serving and in each project
          content:
            application/json:
              schema:
                type: object
                required: [snapshot, listed, served, findings, projects]
                properties:
                  snapshot: *text
                  listed: {$ref: '#/components/schemas/Listed'}
                  served: {$ref: '#/components/schemas/Standing'}
                  projects: {type: array, items: {$ref: '#/components/schemas/Standing'}}
                  findings:
                    type: array
                    items:
                      type: object
                      required: [rule, level, file, line, message]
                      properties: {rule: *text, level: *trust, file: *text, line: *count, message: *text}
        default: *error

  /why/{name}:
    get:
      operationId: why
      summary: Explain why the agent hosts on the server's machine can or cannot see a skill
      parameters: [*name, *project, {name: for, in: query, description: 'Hosts; by default, those installed', schema: {type: array, items: *text}}]
      responses:
        '200':
          description: As skillroute why prints it
          content:
            application/json:
              schema:
                type: object
                required: [skill, hosts, routing]
                properties:
                  skill: *text
                  hosts:
                    type: array
                    items:
                      type: object
                      required: [host, visible, reason, fix, steps]
                      properties:
                        {host: *text, title: *text, agent: *text, state: *text, reason: *text, fix: *text, path: *text, installed: *flag,
                         version: *text, verified: *text, visible: &visible {type: [boolean, 'null'], description: Null if unknown},
                         steps: &steps {type: array, items: {$ref: '#/components/schemas/Step'}}}
                  routing:
                    type: object
                    properties: {routed: *flag, state: *text, reason: *text, fix: *text, path: *text, trust: *trust, steps: *steps}
        default: *error

  /hosts:
    get:
      operationId: listHosts
      summary: Get the visibility of the given skills in each installed host
      parameters: [*project, {name: skill, in: query, schema: {type: array, items: *text}}]
      responses:
        '200':
          description: For each host, the visibility by skill name
          content:
            application/json:
              schema:
                type: object
                required: [snapshot, hosts]
                properties:
                  snapshot: *text
                  hosts:
                    type: array
                    items:
                      type: object
                      required: [host, title, skills]
                      properties:
                        host: *text
                        title: *text
                        skills:
                          type: object
                          additionalProperties: {type: object, properties: {visible: *visible, state: *text, reason: *text, fix: *text}}
        default: *error

  /projects:
    get:
      operationId: listProjects
      summary: List the manifest's projects
      responses:
        '200':
          description: The valid values of the project parameter
          content:
            application/json:
              schema:
                type: object
                required: [snapshot, projects, current, cutoff]
                properties:
                  snapshot: *text
                  projects: &texts {type: array, items: *text}
                  current: {type: string, description: 'The project of a request that names none, or empty'}
                  cutoff: {type: number, description: The minimum score of a selected skill}
        default: *error

  /overlaps:
    get:
      operationId: listOverlaps
      summary: List pairs of skills that compete for the same requests
      parameters: [*project, {name: q, in: query, description: Part of either name, schema: *text}, {name: limit, in: query, schema: *count}]
      responses:
        '200':
          description: The pairs, closest first. proposed is a sentence for the description of a. Past limit, total also counts pairs with a skill that is ineligible or withheld.
          content:
            application/json:
              schema:
                type: object
                required: [snapshot, total, pairs]
                properties:
                  snapshot: *text
                  total: *count
                  pairs:
                    type: array
                    items: {type: object, required: [a, b, score], properties: {a: *text, b: *text, score: {type: number}, terms: *texts, proposed: *text}}
        default: *error

  /changes:
    get:
      operationId: listChanges
      summary: List the changes since a snapshot
      parameters: [{name: since, in: query, required: true, schema: *text}, *project]
      responses:
        '200':
          description: Names of skills, within the project's list
          content:
            application/json:
              schema:
                type: object
                required: [since, snapshot, added, changed, removed, withheld]
                properties: {since: *text, snapshot: *text, added: *texts, changed: *texts, removed: *texts, withheld: *texts}
        default: *error

  /feedback:
    post:
      operationId: giveFeedback
      summary: Record the expected skill for a request
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Give one of skill, none and undo.
              required: [query]
              properties: {query: *text, skill: *text, none: *flag, undo: *flag}
      responses:
        '200':
          description: The feedback is stored. skill is empty for none.
          content:
            application/json:
              schema: {type: object, required: [snapshot, skill, undone], properties: {snapshot: *text, skill: *text, undone: *flag}}
        default: *error

  /stats:
    get:
      operationId: getStats
      summary: Get usage and outcome statistics
      parameters: [*project, {name: days, in: query, schema: {type: integer, minimum: 1, default: 30}}]
      responses:
        '200':
          description: As skillroute stats prints it
          content: {application/json: {schema: {$ref: '#/components/schemas/Stats'}}}
        default: *error

  /health:
    get:
      operationId: getHealth
      summary: Report whether requests can be routed
      description: Needs no token. If the server has one and the request lacks it, the response contains only status.
      security: []
      responses:
        '200': &health
          description: 200 if requests can be routed, else 503
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties: {status: {enum: [ok, degraded, unavailable]}, skills_loaded: *count, snapshot: *text, version: *text, problems: *texts}
        '503': *health
        default: *error

  /metrics:
    get:
      operationId: getMetrics
      summary: Get metrics in Prometheus's text format
      responses:
        '200': {description: The metrics, content: {text/plain: {}}}
        default: *error

  /openapi.json:
    get:
      operationId: getOpenAPI
      summary: Get this document
      security: []
      responses:
        '200': {description: This document, content: {application/json: {schema: {type: object}}}}
        default: *error

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the server was started with one}
  parameters:
    name: {name: name, in: path, required: true, schema: *text}
    project: {name: project, in: query, description: A project of the manifest, schema: *text}
    snapshot: {name: snapshot, in: query, description: Pins the snapshot of an earlier response, schema: *text}
  responses:
    Error:
      description: The request was rejected, or the server is temporarily unavailable
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
  schemas:
    Error:
      type: object
      required: [error, code]
      properties:
        error: *text
        fix: *text
        code:
          enum: [bad_request, unauthorized, foreign_host, foreign_origin, invalid, shadowed, ineligible, unlisted, withheld, not_found,
            unknown_project, unknown_skill, unknown_file, nothing_to_undo, wrong_method, timeout, changed, snapshot_gone, too_large,
            internal, unavailable]
    Request:
      type: object
      required: [query]
      properties:
        query: {type: string, minLength: 1, description: At most 1 MiB}
        context:
          type: object
          properties:
            file_types: *texts
            workspace_hints: *texts
            technologies: *texts
            conversation:
              type: object
              description: Scores the query as the prompt hook does
              properties: {turn: *count, reply: *text, files: *texts, loaded: *texts}
        project: *text
        snapshot: *text
        top: {type: integer, minimum: 0, maximum: 100, description: 'Also rank this many skills, whatever their score'}
        explain: *flag
        record: {type: boolean, default: true, description: Count the response in stats}
    Answer:
      type: object
      required: [query, snapshot, results, excluded]
      properties:
        query: *text
        snapshot: *text
        results: &results {type: array, items: {$ref: '#/components/schemas/Result'}}
        ranked: *results
        interpretation:
          type: object
          required: [intents]
          properties:
            intents: &intents {type: array, items: {type: object, required: [intent, score], properties: {intent: *text, score: {type: number}}}}
            refused: *texts
            has_failure: *flag
            approves_reply: *flag
            technologies: *texts
            loaded: *texts
        warnings: *texts
        excluded:
          type: array
          items: {type: object, required: [skill, reason], properties: {skill: *text, reason: *text, fix: *text, trust: *trust}}
    Result:
      type: object
      required: [skill, score, path, description, trust, matched_terms, matched_keywords, matched_patterns]
      properties:
        skill: *text
        score: &share {type: number, minimum: 0, maximum: 1}
        path: *text
        description: *text
        trust: *trust
        matched_terms: *texts
        matched_keywords: *texts
        matched_patterns: *texts
        keyword_score: *share
        pattern_score: *share
        intent_score: *share
        context_score: *share
        priority_score: *share
        by_name: *flag
        required_by: *text
        intents: *intents
        general: *share
        notes: *texts
        explain: {type: array, items: {type: object, required: [signal, value], properties: {signal: *text, value: &number {type: number}}}}
    Listed:
      type: object
      required: [skill, path, description, root, state, notes, problems]
      properties: {skill: *text, path: *text, description: *text, root: *root, state: *text, reason: *text, fix: *text, trust: *trust, notes: *texts, problems: *problems}
    Standing:
      type: object
      required: [state]
      properties: {project: *text, state: *text, reason: *text, fix: *text}
    Step:
      type: object
      required: [step, status]
      properties: {step: *text, status: {enum: [pass, note, unknown, stop]}, detail: *text, fix: *text}
    Root:
      type: object
      required: [path, scope]
      properties: {path: *text, scope: *text, host: *text, plugin: *text}
    Problem:
      type: object
      required: [code, message, fix]
      properties: {code: *text, path: *text, file: *text, line: *count, message: *text, fix: *text, fatal: *flag}
    Counts:
      type: object
      required: [suggested, loaded, drafted, delivered, calls, succeeded, failed]
      properties: {date: *text, suggested: *count, loaded: *count, drafted: *count, delivered: *count, calls: *count, succeeded: *count, failed: *count}
    Stats:
      type: object
      required: [days, recording, totals, daily, skills, tools, never_used, lessons]
      properties:
        days: *count
        project: *text
        recording: *flag
        lessons: *count
        hook: {type: object, properties: {followed: *count, ignored: *count, missed: *count}}
        totals: {$ref: '#/components/schemas/Counts'}
        daily: {type: array, items: {$ref: '#/components/schemas/Counts'}}
        skills:
          type: array
          items:
            type: object
            properties:
              {skill: *text, suggested: *count, loaded: *count, drafted: *count, delivered: *count, daily: &counts {type: array, items: *count},
               followed: *count, ignored: *count, missed: *count}
        tools:
          type: array
          items:
            type: object
            properties:
              {tool: *text, rating: *share, calls: *count, succeeded: *count, failed: *count, p50_ms: *number, p95_ms: *number, daily: *counts,
               classes: {type: object, additionalProperties: *count}}
        never_used:
          type: object
          properties:
            listing_tokens: *count
            skills: {type: array, items: {type: object, properties: {skill: *text, listing_tokens: *count}}}
