version: "2"
run:
  build-tags: [agents]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gocognit
    - gocritic
    - intrange
    - lll
    - misspell
    - modernize
    - nakedret
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The layers are ui, app, work, team, sys, and at the bottom fault and text.
    depguard:
      rules:
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - pkg: github.com/parley/parley/internal/ui
              desc: imports point down
        work:
          files: ["**/internal/work/**", "!$test"]
          deny:
            - pkg: github.com/parley/parley/internal/ui
              desc: imports point down
            - pkg: github.com/parley/parley/internal/app
              desc: imports point down
        team:
          files: ["**/internal/team/**", "!$test"]
          deny:
            - pkg: github.com/parley/parley/internal/ui
              desc: imports point down
            - pkg: github.com/parley/parley/internal/app
              desc: imports point down
            - pkg: github.com/parley/parley/internal/work
              desc: imports point down
        sys:
          files: ["**/internal/sys/**", "!$test"]
          deny:
            - pkg: github.com/parley/parley/internal/ui
              desc: imports point down
            - pkg: github.com/parley/parley/internal/app
              desc: imports point down
            - pkg: github.com/parley/parley/internal/work
              desc: imports point down
            - pkg: github.com/parley/parley/internal/team
              desc: imports point down
        base:
          files: ["**/internal/fault/**", "**/internal/lists/**", "**/internal/text/**", "!$test"]
          deny:
            - pkg: github.com/parley/parley/internal/ui
              desc: imports point down
            - pkg: github.com/parley/parley/internal/app
              desc: imports point down
            - pkg: github.com/parley/parley/internal/work
              desc: imports point down
            - pkg: github.com/parley/parley/internal/team
              desc: imports point down
            - pkg: github.com/parley/parley/internal/sys
              desc: imports point down
        ui:
          files: ["**/internal/ui/**", "!$test"]
          deny:
            - pkg: github.com/parley/parley/internal/sys/hub
              desc: ui reaches the hub only through app
        rig:
          files: ["$all", "!$test", "!**/bench/**", "!**/e2e/trial/**", "!**/internal/rig/**", "!**/hubtest/**"]
          deny:
            - pkg: github.com/parley/parley/internal/rig
              desc: only tests and benchmarks use it
            - pkg: github.com/parley/parley/internal/sys/hub/hubtest
              desc: only tests and benchmarks use it
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^unit\.Step$
          msg: a unit's state changes only through lifecycle.Apply
    funlen:
      lines: 70
      statements: -1
    gocognit:
      min-complexity: 20
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/scripts/lint/rules.go
    lll:
      line-length: 140
    nakedret:
      max-func-lines: 0
    misspell:
      ignore-rules: [licence]
    staticcheck:
      # An embedded field's name often says which Check or String is meant.
      checks: [all, -QF1008, -ST1000, -ST1003]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # A test is read from top to bottom, like a terminal session.
      - path: _test\.go
        linters: [funlen, gocognit]
      - path: _test\.go|internal/team/(lifecycle|unit)/
        linters: [forbidigo]
        text: lifecycle\.Apply
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/parley/parley]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
