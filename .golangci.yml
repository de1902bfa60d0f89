version: "2"
run:
  build-tags: [agents]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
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
formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/parley/parley]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
